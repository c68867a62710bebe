package peer;

import static peer.Packing.readInt;
import static peer.Packing.readLong;

import java.nio.ByteBuffer;
import java.util.ArrayList;

/** The topics of a window of time, ascending, each with its count, weight and gaps. */
final class Tallies {
  private static final class Tally {
    int topic, events, shortest = -1, longest = -1; // gaps in seconds, or -1 for none
    double weight;
    long latest;

    void widen(int least, int most) {
      if (most < 0) return;
      shortest = shortest < 0 ? least : Math.min(shortest, least);
      longest = Math.max(longest, most);
    }

    double index() {
      return events - 1 + (double) (shortest + Months.DAY) / (longest + Months.DAY);
    }
  }

  private final ArrayList<Tally> rows = new ArrayList<>();

  void count(int[] topics, long time, double weight) {
    for (int topic : topics) {
      Tally tally = of(topic);
      int gap = (int) (time - tally.latest);
      if (tally.events++ > 0) tally.widen(gap, gap);
      tally.weight += weight;
      tally.latest = time;
    }
  }

  void add(Tallies other) {
    for (Tally part : other.rows) {
      Tally total = of(part.topic);
      total.events += part.events;
      total.weight += part.weight;
      total.widen(part.shortest, part.longest);
    }
  }

  Weights weigh() {
    double largest = 0;
    for (Tally tally : rows) largest = Math.max(largest, tally.index());
    Weights weights = new Weights(rows.size());
    for (Tally tally : rows) {
      weights.add(tally.topic, Math.pow(1.15, tally.index() / largest) * tally.weight);
    }
    return weights;
  }

  private Tally of(int topic) {
    int low = 0, high = rows.size();
    while (low < high) {
      int middle = (low + high) >>> 1;
      Tally tally = rows.get(middle);
      if (tally.topic == topic) return tally;
      if (tally.topic < topic) low = middle + 1;
      else high = middle;
    }
    Tally fresh = new Tally();
    fresh.topic = topic;
    rows.add(low, fresh);
    return fresh;
  }

  /** Times are stored as their distance before `now`; with 0, for a closed month, not at all. */
  void pack(Packing out, long now) {
    out.whole(rows.size());
    for (Tally tally : rows) {
      out.whole(tally.topic).whole(tally.events).real(tally.weight);
      out.whole(tally.shortest).whole(tally.longest);
      if (now > 0) out.whole(now - tally.latest);
    }
  }

  static Tallies unpack(ByteBuffer in, long now) {
    Tallies tallies = new Tallies();
    int size = readInt(in);
    tallies.rows.ensureCapacity(size);
    while (size-- > 0) {
      Tally tally = new Tally();
      tally.topic = readInt(in);
      tally.events = readInt(in);
      tally.weight = in.getDouble();
      tally.shortest = readInt(in);
      tally.longest = readInt(in);
      if (now > 0) tally.latest = now - readLong(in);
      tallies.rows.add(tally);
    }
    return tallies;
  }
}
