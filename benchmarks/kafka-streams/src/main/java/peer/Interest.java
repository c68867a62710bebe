package peer;

import static peer.Packing.readInt;
import static peer.Packing.readLong;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;

/** A primary interest, with its weight and share in billionths. */
record Interest(int topic, long weight, long share) {
  static long billionths(double value) {
    return (long) Math.rint(value * 1e9);
  }

  static int[] topics(List<Interest> interests) {
    int[] topics = new int[interests.size()];
    for (int i = 0; i < topics.length; i++) topics[i] = interests.get(i).topic;
    return topics;
  }

  static void pack(Packing out, List<Interest> interests) {
    out.whole(interests.size());
    for (Interest one : interests) out.whole(one.topic).whole(one.weight).whole(one.share);
  }

  static List<Interest> unpack(ByteBuffer in) {
    int size = readInt(in);
    List<Interest> interests = new ArrayList<>(size);
    while (size-- > 0) interests.add(new Interest(readInt(in), readLong(in), readLong(in)));
    return interests;
  }
}
