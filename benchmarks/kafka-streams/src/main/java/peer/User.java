package peer;

import static peer.Packing.readInt;
import static peer.Packing.readLong;

import java.nio.ByteBuffer;
import java.util.List;
import org.apache.kafka.common.utils.Bytes;

/** What an event or a profile needs of a user. */
final class User {
  final Bytes id;
  final Lifecycle lifecycle = new Lifecycle();
  long events, time, findings;
  int month; // the open one, or 0
  Tallies tallies = new Tallies();
  List<Interest> primary = List.of(); // kept only while no month is open
  List<Interest> longTerm = List.of(), predicted = List.of();

  User(Bytes id, byte[] stored) {
    this.id = id;
    if (stored == null) return;
    ByteBuffer in = ByteBuffer.wrap(stored);
    events = readLong(in);
    time = readLong(in);
    findings = readLong(in);
    month = readInt(in);
    tallies = Tallies.unpack(in, time);
    lifecycle.unpack(in);
    primary = Interest.unpack(in);
    longTerm = Interest.unpack(in);
    predicted = Interest.unpack(in);
  }

  byte[] pack(Packing out) {
    out.whole(events).whole(time).whole(findings).whole(month);
    tallies.pack(out, time);
    lifecycle.pack(out);
    Interest.pack(out, primary);
    Interest.pack(out, longTerm);
    Interest.pack(out, predicted);
    return out.take();
  }
}
