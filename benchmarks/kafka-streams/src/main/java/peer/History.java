package peer;

import static peer.Packing.readInt;

import java.nio.ByteBuffer;
import java.util.List;
import java.util.TreeMap;

/** What only a close needs, and so is stored apart from the user. */
final class History {
  private static final int LONG_TERM = 12;
  private static final double ALPHA = 0.3;

  private final TreeMap<Integer, Tallies> slots = new TreeMap<>();
  private Weights averages = new Weights(0);

  /** The primary interests of the last closed month. */
  List<Interest> primary = List.of();

  History(byte[] stored) {
    if (stored == null) return;
    ByteBuffer in = ByteBuffer.wrap(stored);
    for (int left = readInt(in); left > 0; left--) slots.put(readInt(in), Tallies.unpack(in, 0));
    averages = Weights.unpack(in);
    primary = Interest.unpack(in);
  }

  void close(User user, Catalog catalog) {
    Weights weights = user.tallies.weigh();
    averages =
        slots.isEmpty()
            ? averages.averaged(0, 1, weights)
            : averages.averaged(Math.pow(1 - ALPHA, user.month - slots.lastKey()), ALPHA, weights);
    slots.headMap(user.month - LONG_TERM, true).clear();
    slots.put(user.month, user.tallies);
    Tallies window = new Tallies();
    slots.values().forEach(window::add);
    user.primary = primary = weights.primary(catalog);
    user.longTerm = window.weigh().primary(catalog);
    user.predicted = averages.primary(catalog);
    user.time = Math.max(user.time, Months.end(user.month));
    user.tallies = new Tallies();
    user.month = 0;
  }

  byte[] pack(Packing out) {
    out.whole(slots.size());
    slots.forEach((month, slot) -> slot.pack(out.whole(month), 0));
    averages.pack(out);
    Interest.pack(out, primary);
    return out.take();
  }
}
