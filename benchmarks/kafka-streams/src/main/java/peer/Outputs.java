package peer;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.io.JsonStringEncoder;
import com.fasterxml.jackson.core.io.NumberOutput;
import java.time.LocalDate;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;

/** Profiles and drift events as JSON, written straight into one buffer. */
final class Outputs {
  private static final long BILLION = 1_000_000_000;
  private static final String[] STAGES =
      Arrays.stream(Lifecycle.Stage.values())
          .map(s -> s == Lifecycle.Stage.NONE ? "null" : '"' + s.name().toLowerCase(Locale.ROOT) + '"')
          .toArray(String[]::new);

  private final Catalog catalog;
  private final byte[] buffer = new byte[1 << 20]; // the most that Kafka takes
  private int used;

  Outputs(Catalog catalog) {
    this.catalog = catalog;
  }

  byte[] profile(User user) {
    text("{").userAndTime(escaped(user), user.time).text(",\"events\":").whole(user.events);
    interests(",\"primary\":[", user.month > 0 ? user.tallies.weigh().primary(catalog) : user.primary);
    interests(",\"primary_long_term\":[", user.longTerm);
    interests(",\"predicted\":[", user.predicted);
    text(",\"lifecycle\":{");
    for (Lifecycle.Entry entry : user.lifecycle.live) {
      topic(entry.topic).text(":{\"stage\":").text(STAGES[entry.stage.ordinal()]);
      text(",\"weight\":").decimal(entry.weight * BILLION / 4).text("},");
    }
    return end("}}").take();
  }

  byte[] lifecycleDrift(User user, long time, List<Lifecycle.Change> changes) {
    beginDrift(user, time).text(",\"kind\":\"lifecycle\",\"changes\":[");
    for (Lifecycle.Change change : changes) {
      text("{\"topic\":").topic(change.topic());
      text(",\"from\":").text(STAGES[change.from().ordinal()]);
      text(",\"to\":").text(STAGES[change.to().ordinal()]).text("},");
    }
    return end("]}").take();
  }

  byte[] periodDrift(User user, int month, int[] before, int[] now, int[] predicted) {
    beginDrift(user, Months.end(month)).text(",\"kind\":\"period\",\"period\":\"");
    whole(month / 12).twoDigits('-', month % 12 + 1).text("\",\"horizon\":1");
    text(",\"observed\":").text(drift(before, now));
    text(",\"forecast\":").text(drift(now, predicted));
    names(",\"before\":[", before).names(",\"now\":[", now).names(",\"predicted\":[", predicted);
    return text("}").take();
  }

  private static String drift(int[] first, int[] second) {
    if (Arrays.equals(first, second)) return "\"none\"";
    int[] one = first.clone(), other = second.clone();
    Arrays.sort(one);
    Arrays.sort(other);
    return Arrays.equals(one, other) ? "\"implicit\"" : "\"explicit\"";
  }

  private static byte[] escaped(User user) {
    byte[] id = user.id.get();
    for (byte character : id) {
      if (character < ' ' || character == '"' || character == '\\') {
        return JsonStringEncoder.getInstance().quoteAsUTF8(new String(id, UTF_8));
      }
    }
    return id;
  }

  private Outputs beginDrift(User user, long time) {
    byte[] id = escaped(user);
    text("{\"id\":\"").bytes(id).text("-").whole(++user.findings).text("\",");
    return userAndTime(id, time);
  }

  private Outputs userAndTime(byte[] id, long time) {
    LocalDate date = LocalDate.ofEpochDay(time / Months.DAY);
    int second = (int) (time % Months.DAY);
    text("\"user_id\":\"").bytes(id).text("\",\"time\":\"").whole(date.getYear());
    twoDigits('-', date.getMonthValue()).twoDigits('-', date.getDayOfMonth());
    twoDigits('T', second / 3_600).twoDigits(':', second / 60 % 60).twoDigits(':', second % 60);
    return text("Z\"");
  }

  private void interests(String opening, List<Interest> interests) {
    text(opening);
    for (Interest interest : interests) {
      text("{\"topic\":").topic(interest.topic()).text(",\"weight\":").decimal(interest.weight());
      text(",\"share\":").decimal(interest.share()).text("},");
    }
    end("]");
  }

  private Outputs names(String opening, int[] topics) {
    text(opening);
    for (int topic : topics) topic(topic).text(",");
    return end("]");
  }

  private Outputs decimal(long billionths) {
    if (billionths < 0) text("-");
    int point = whole(Math.abs(billionths) / BILLION).used;
    whole(BILLION + Math.abs(billionths) % BILLION); // the point replaces the leading 1
    buffer[point] = '.';
    while (used > point + 2 && buffer[used - 1] == '0') used--;
    return this;
  }

  private Outputs twoDigits(char separator, int value) {
    buffer[used++] = (byte) separator;
    buffer[used++] = (byte) ('0' + value / 10);
    buffer[used++] = (byte) ('0' + value % 10);
    return this;
  }

  private Outputs whole(long value) {
    used = NumberOutput.outputLong(value, buffer, used);
    return this;
  }

  private Outputs topic(int topic) {
    return bytes(catalog.quoted[topic]);
  }

  private Outputs end(String closing) {
    if (buffer[used - 1] == ',') used--;
    return text(closing);
  }

  @SuppressWarnings("deprecation") // a plain copy, which is right for ASCII
  private Outputs text(String ascii) {
    ascii.getBytes(0, ascii.length(), buffer, used);
    used += ascii.length();
    return this;
  }

  private Outputs bytes(byte[] value) {
    System.arraycopy(value, 0, buffer, used, value.length);
    used += value.length;
    return this;
  }

  private byte[] take() {
    byte[] json = Arrays.copyOf(buffer, used);
    used = 0;
    return json;
  }
}
