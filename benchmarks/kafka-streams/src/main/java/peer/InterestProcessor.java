package peer;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.apache.kafka.common.utils.Bytes;
import org.apache.kafka.streams.KeyValue;
import org.apache.kafka.streams.processor.api.Processor;
import org.apache.kafka.streams.processor.api.ProcessorContext;
import org.apache.kafka.streams.processor.api.Record;
import org.apache.kafka.streams.state.KeyValueStore;

/** One partition. A user is read, written and published once in a commit. */
final class InterestProcessor implements Processor<Bytes, byte[], Bytes, byte[]> {
  private static final long GRACE = Months.DAY;
  private static final byte USERS = 'u', HISTORIES = 'h', WAITING = 'w'; // prefixes in the store
  private static final Bytes OPEN_MONTHS = Bytes.wrap(new byte[] {'m'});
  private static final int PAGE = 1_000;

  private final Catalog catalog;
  private final Outputs outputs;
  private final Packing packing = new Packing();
  private final Map<Bytes, User> touched = new HashMap<>();
  private final List<Lifecycle.Change> changes = new ArrayList<>();
  private final Map<Integer, List<Bytes>> opened = new HashMap<>(); // in this commit, by month
  private final TreeMap<Integer, Integer> pages = new TreeMap<>(); // of waiting users, by month
  private ProcessorContext<Bytes, byte[]> context;
  private KeyValueStore<Bytes, byte[]> store;
  private BeforeCommit beforeCommit;
  private long clock;

  InterestProcessor(Catalog catalog) {
    this.catalog = catalog;
    outputs = new Outputs(catalog);
  }

  @Override
  public void init(ProcessorContext<Bytes, byte[]> context) {
    this.context = context;
    store = context.getStateStore(Job.STATE);
    beforeCommit = context.getStateStore(BeforeCommit.NAME);
    touched.clear();
    opened.clear();
    pages.clear();
    clock = 0;
    byte[] stored = store.get(OPEN_MONTHS);
    for (ByteBuffer in = ByteBuffer.wrap(stored == null ? new byte[0] : stored); in.hasRemaining(); ) {
      pages.put(Packing.readInt(in), Packing.readInt(in));
    }
  }

  @Override
  public void process(Record<Bytes, byte[]> record) {
    if (touched.isEmpty()) beforeCommit.schedule(context, this::flush);
    Event event = Event.parse(record.value());
    User user = touched.computeIfAbsent(record.key(), this::load);
    int[] topics = catalog.topicsOf.get(event.item());
    if (topics.length > 0) {
      int month = Months.of(event.time());
      if (month != user.month) {
        if (user.month > 0) close(user);
        user.month = month;
        user.primary = List.of();
        opened.computeIfAbsent(month, any -> new ArrayList<>()).add(user.id);
      }
      user.tallies.count(topics, event.time(), event.weight());
      user.lifecycle.advance(topics, changes);
      if (!changes.isEmpty()) {
        send(Job.DRIFT_EVENTS, user, outputs.lifecycleDrift(user, event.time(), changes));
        changes.clear();
      }
    }
    user.events++;
    user.time = Math.max(user.time, event.time());
    clock = Math.max(clock, event.time());
  }

  private void flush() {
    int firstOpen = Months.of(clock - GRACE);
    for (User user : touched.values()) {
      if (0 < user.month && user.month < firstOpen) close(user);
    }
    save(List.copyOf(touched.values()));
    touched.clear();
    if (opened.isEmpty() && pages.headMap(firstOpen).isEmpty()) return;
    opened.forEach(this::listAsWaiting);
    opened.clear();
    pages.headMap(firstOpen).forEach(this::closeSilentUsers);
    pages.headMap(firstOpen).clear();
    pages.forEach((month, count) -> packing.whole(month).whole(count));
    store.put(OPEN_MONTHS, packing.take());
  }

  private void listAsWaiting(int month, List<Bytes> users) {
    for (int start = 0; start < users.size(); start += PAGE) {
      Bytes key = pageKey(month, pages.merge(month, 1, Integer::sum));
      users.subList(start, Math.min(start + PAGE, users.size())).forEach(id -> packing.bytes(id.get()));
      store.put(key, packing.take());
    }
  }

  private void closeSilentUsers(int month, int count) {
    for (int page = 1; page <= count; page++) {
      List<User> silent = new ArrayList<>();
      for (ByteBuffer in = ByteBuffer.wrap(store.delete(pageKey(month, page))); in.hasRemaining(); ) {
        User user = load(Bytes.wrap(Packing.readBytes(in)));
        if (user.month == month) {
          close(user);
          silent.add(user);
        }
      }
      save(silent);
    }
  }

  private void close(User user) {
    Bytes key = key(HISTORIES, user.id.get());
    History history = new History(store.get(key));
    int month = user.month;
    int[] before = Interest.topics(history.primary);
    history.close(user, catalog);
    store.put(key, history.pack(packing));
    int[] now = Interest.topics(user.primary), predicted = Interest.topics(user.predicted);
    if (before.length > 0 && !(Arrays.equals(before, now) && Arrays.equals(now, predicted))) {
      send(Job.DRIFT_EVENTS, user, outputs.periodDrift(user, month, before, now, predicted));
    }
  }

  private User load(Bytes id) {
    return new User(id, store.get(key(USERS, id.get())));
  }

  private void save(List<User> users) {
    List<KeyValue<Bytes, byte[]>> batch = new ArrayList<>(users.size());
    for (User user : users) {
      batch.add(KeyValue.pair(key(USERS, user.id.get()), user.pack(packing)));
      send(Job.PROFILES, user, outputs.profile(user));
    }
    store.putAll(batch);
  }

  private void send(String sink, User user, byte[] json) {
    context.forward(new Record<>(user.id, json, context.currentStreamTimeMs()), sink);
  }

  private Bytes pageKey(int month, int page) {
    return key(WAITING, packing.whole(month).whole(page).take());
  }

  private static Bytes key(byte prefix, byte[] id) {
    return Bytes.wrap(ByteBuffer.allocate(1 + id.length).put(prefix).put(id).array());
  }
}
