package peer;

import java.time.LocalDate;

/** Months in UTC, numbered from the year 0. */
final class Months {
  static final int DAY = 86_400;

  static int of(long time) {
    LocalDate date = LocalDate.ofEpochDay(time / DAY);
    return 12 * date.getYear() + date.getMonthValue() - 1;
  }

  static long end(int month) {
    return LocalDate.of((month + 1) / 12, (month + 1) % 12 + 1, 1).toEpochDay() * DAY;
  }
}
