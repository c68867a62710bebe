package peer;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.File;
import java.io.IOException;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import java.util.TreeSet;

/** The catalog in memory. Topics are numbered in the order of their names, which settles ties. */
final class Catalog {
  private static final String LEVEL = " > ";

  /** An item's topics with their ancestors, ascending. */
  final Map<String, int[]> topicsOf = new HashMap<>();

  /** Each topic's name as JSON. */
  final byte[][] quoted;

  /** Each topic's parent, or -1. */
  final int[] parent;

  Catalog(File items) throws IOException {
    ObjectMapper mapper = new ObjectMapper();
    Map<String, TreeSet<String>> named = new HashMap<>();
    TreeSet<String> all = new TreeSet<>();
    for (JsonNode item : mapper.readTree(items)) {
      TreeSet<String> own = new TreeSet<>();
      for (JsonNode topic : item.get("topics")) {
        for (String name = topic.asText(); !name.isEmpty(); name = above(name)) own.add(name);
      }
      own.remove("(no genres listed)");
      named.put(item.get("item_id").asText(), own);
      all.addAll(own);
    }
    String[] names = all.toArray(String[]::new);
    quoted = new byte[names.length][];
    parent = new int[names.length];
    for (int topic = 0; topic < names.length; topic++) {
      quoted[topic] = mapper.writeValueAsBytes(names[topic]);
      parent[topic] = Math.max(Arrays.binarySearch(names, above(names[topic])), -1);
    }
    named.forEach(
        (item, own) ->
            topicsOf.put(item, own.stream().mapToInt(n -> Arrays.binarySearch(names, n)).toArray()));
  }

  boolean descends(int topic, int ancestor) {
    for (int up = parent[topic]; up >= 0; up = parent[up]) {
      if (up == ancestor) return true;
    }
    return false;
  }

  private static String above(String name) {
    return name.substring(0, Math.max(name.lastIndexOf(LEVEL), 0));
  }
}
