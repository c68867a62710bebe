package peer;

import static peer.Packing.readInt;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;

/** A user's live topics, ascending. Weights are in quarters. */
final class Lifecycle {
  enum Stage {
    NONE(0, 0), SPORADIC(2, 3), NEW(3, 2), REGULAR(4, 1), OLD(3, 2), PAST(2, 3);

    final int patience, decay;

    Stage(int patience, int decay) {
      this.patience = patience;
      this.decay = decay;
    }

    Stage next(int weight) {
      if (weight >= 20) return REGULAR;
      if (compareTo(REGULAR) >= 0) return weight >= 8 ? OLD : weight >= -2 ? PAST : NONE;
      return weight >= 12 ? NEW : weight >= 0 ? SPORADIC : NONE;
    }

    boolean isNotable() {
      return this == NEW || this == REGULAR || this == OLD;
    }
  }

  static final class Entry {
    int topic, weight, absences;
    Stage stage = Stage.NONE;
  }

  record Change(int topic, Stage from, Stage to) {}

  private static final Stage[] STAGES = Stage.values();
  private static final int GAIN = 4, CEILING = 40;

  final ArrayList<Entry> live = new ArrayList<>();

  /** Applies one event, whose topics ascend, and adds its notable changes to `changes`. */
  void advance(int[] topics, List<Change> changes) {
    for (int row = 0, next = 0; row < live.size() || next < topics.length; ) {
      boolean occurs =
          next < topics.length && (row == live.size() || topics[next] <= live.get(row).topic);
      if (occurs && (row == live.size() || topics[next] < live.get(row).topic)) {
        live.add(row, new Entry());
      }
      Entry entry = live.get(row);
      if (occurs) {
        entry.topic = topics[next++];
        entry.weight = Math.min(entry.weight + GAIN, CEILING);
        entry.absences = 0;
      } else if (++entry.absences >= entry.stage.patience) {
        entry.weight -= entry.stage.decay;
      }
      Stage was = entry.stage, stage = entry.stage = was.next(entry.weight);
      if (stage != was && (stage.isNotable() || was.isNotable())) {
        changes.add(new Change(entry.topic, was, stage));
      }
      if (stage == Stage.NONE) live.remove(row);
      else row++;
    }
  }

  void pack(Packing out) {
    out.whole(live.size());
    for (Entry entry : live) {
      out.whole(entry.topic).whole(entry.weight).whole(entry.absences).whole(entry.stage.ordinal());
    }
  }

  void unpack(ByteBuffer in) {
    for (int left = readInt(in); left > 0; left--) {
      Entry entry = new Entry();
      entry.topic = readInt(in);
      entry.weight = readInt(in);
      entry.absences = readInt(in);
      entry.stage = STAGES[readInt(in)];
      live.add(entry);
    }
  }
}
