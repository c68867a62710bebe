package peer;

import java.nio.ByteBuffer;
import java.util.Arrays;
import org.apache.kafka.common.utils.ByteUtils;

/** Stored state is variable-length integers and doubles, with no names or tags. */
final class Packing {
  private final ByteBuffer buffer = ByteBuffer.allocate(1 << 20); // the most that Kafka takes

  Packing whole(long value) {
    ByteUtils.writeVarlong(value, buffer);
    return this;
  }

  Packing real(double value) {
    buffer.putDouble(value);
    return this;
  }

  Packing bytes(byte[] value) {
    whole(value.length).buffer.put(value);
    return this;
  }

  byte[] take() {
    byte[] packed = Arrays.copyOf(buffer.array(), buffer.position());
    buffer.clear();
    return packed;
  }

  static long readLong(ByteBuffer in) {
    return ByteUtils.readVarlong(in);
  }

  static int readInt(ByteBuffer in) {
    return (int) readLong(in);
  }

  static byte[] readBytes(ByteBuffer in) {
    byte[] value = new byte[readInt(in)];
    in.get(value);
    return value;
  }
}
