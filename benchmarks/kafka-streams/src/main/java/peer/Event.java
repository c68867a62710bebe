package peer;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.StreamReadFeature;
import java.io.IOException;
import java.io.UncheckedIOException;

/** An interaction, read with Jackson's streaming parser. Its user is the record's key. */
record Event(long time, String item, double rating) {
  private static final JsonFactory JSON =
      JsonFactory.builder().enable(StreamReadFeature.USE_FAST_DOUBLE_PARSER).build();

  static Event parse(byte[] value) {
    long time = 0;
    String item = null;
    double rating = 0;
    try (JsonParser parser = JSON.createParser(value)) {
      parser.nextToken();
      for (String field; (field = parser.nextFieldName()) != null; ) {
        parser.nextToken();
        switch (field) {
          case "time" -> time = parser.getLongValue();
          case "item_id" -> item = parser.getText();
          case "rating" -> rating = parser.getDoubleValue();
          default -> parser.skipChildren();
        }
      }
    } catch (IOException error) {
      throw new UncheckedIOException(error);
    }
    return new Event(time, item, rating);
  }

  double weight() {
    return Math.pow(1.75, (rating > 0 ? rating : 3) / 5);
  }
}
