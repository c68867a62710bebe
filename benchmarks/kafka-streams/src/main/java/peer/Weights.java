package peer;

import static peer.Packing.readInt;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;

/** Topics, ascending, with a weight each. */
final class Weights {
  private static final int PRIMARY = 5;
  private static final double FLOOR = 0.001;
  private static final long TAKEN = -1;

  private final int[] topics;
  private final double[] values;
  private int size;

  Weights(int capacity) {
    topics = new int[capacity];
    values = new double[capacity];
  }

  void add(int topic, double value) {
    topics[size] = topic;
    values[size++] = value;
  }

  /** The moving averages that follow these. */
  Weights averaged(double fade, double alpha, Weights month) {
    Weights next = new Weights(size + month.size);
    for (int i = 0, j = 0; i < size || j < month.size; ) {
      int topic = Math.min(topicAt(i), month.topicAt(j));
      double average = topicAt(i) == topic ? values[i++] * fade : 0;
      if (month.topicAt(j) == topic) average += alpha * month.values[j++];
      if (average >= FLOOR) next.add(topic, average);
    }
    return next;
  }

  List<Interest> primary(Catalog catalog) {
    long[] ranks = new long[size];
    double total = 0;
    for (int row = 0; row < size; row++) {
      ranks[row] = Interest.billionths(values[row]);
      if (catalog.parent[topics[row]] < 0) total += values[row];
    }
    int[] first = new int[PRIMARY];
    int chosen = 0;
    for (int left = size; ; ) {
      for (; chosen < PRIMARY && left > 0; left--) first[chosen++] = takeBest(ranks);
      int place = 0;
      while (place < chosen && !isExplained(first[place], first, chosen, catalog)) place++;
      if (place == chosen) break;
      System.arraycopy(first, place + 1, first, place, --chosen - place);
    }
    List<Interest> interests = new ArrayList<>(chosen);
    for (int i = 0; i < chosen; i++) {
      double weight = values[first[i]];
      long share = Interest.billionths(weight / total);
      interests.add(new Interest(topics[first[i]], Interest.billionths(weight), share));
    }
    return interests;
  }

  private static int takeBest(long[] ranks) {
    int best = 0;
    for (int row = 1; row < ranks.length; row++) {
      if (ranks[row] > ranks[best]) best = row;
    }
    ranks[best] = TAKEN;
    return best;
  }

  private boolean isExplained(int row, int[] first, int chosen, Catalog catalog) {
    double below = 0;
    for (int i = 0; i < chosen; i++) {
      if (catalog.descends(topics[first[i]], topics[row])) below += values[first[i]];
    }
    return below > 0 && Interest.billionths(below - values[row] / 2) >= 0;
  }

  private int topicAt(int row) {
    return row < size ? topics[row] : Integer.MAX_VALUE;
  }

  void pack(Packing out) {
    out.whole(size);
    for (int row = 0; row < size; row++) out.whole(topics[row]).real(values[row]);
  }

  static Weights unpack(ByteBuffer in) {
    Weights weights = new Weights(readInt(in));
    while (weights.size < weights.topics.length) weights.add(readInt(in), in.getDouble());
    return weights;
  }
}
