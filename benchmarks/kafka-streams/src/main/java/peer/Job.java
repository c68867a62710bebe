package peer;

import java.io.File;
import java.io.IOException;
import java.util.HashMap;
import java.util.Map;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.streams.KafkaStreams;
import org.apache.kafka.streams.StreamsConfig;
import org.apache.kafka.streams.Topology;
import org.apache.kafka.streams.state.RocksDBConfigSetter;
import org.apache.kafka.streams.state.Stores;
import org.rocksdb.BlockBasedTableConfig;
import org.rocksdb.Cache;
import org.rocksdb.CompressionType;
import org.rocksdb.LRUCache;
import org.rocksdb.Options;

/** The topic tree and the lifecycle on Kafka Streams, exactly once. See benchmarks/README.md. */
public final class Job {
  static final String STATE = "state", PROFILES = "profile-updates", DRIFT_EVENTS = "drift-events";

  /** To warm the JVM up, it runs the app that the argument names until standard input ends. */
  public static void main(String[] arguments) throws IOException {
    Catalog catalog = new Catalog(new File("items.json"));
    KafkaStreams rehearsal = start(arguments[0], catalog);
    System.in.readAllBytes();
    rehearsal.close();
    rehearsal.cleanUp();
    KafkaStreams streams = start(System.getenv("BENCHMARK_APP"), catalog);
    Runtime.getRuntime().addShutdownHook(new Thread(streams::close));
  }

  private static KafkaStreams start(String name, Catalog catalog) {
    var store =
        Stores.keyValueStoreBuilder(
            Stores.persistentKeyValueStore(STATE), Serdes.Bytes(), Serdes.ByteArray());
    Topology topology =
        new Topology()
            .addSource("interactions", name + ".interactions")
            .addProcessor("interests", () -> new InterestProcessor(catalog), "interactions")
            .addStateStore(store, "interests")
            .addStateStore(new BeforeCommit.Builder(), "interests")
            .addSink(PROFILES, name + "." + PROFILES, "interests")
            .addSink(DRIFT_EVENTS, name + "." + DRIFT_EVENTS, "interests");

    Map<String, Object> config = new HashMap<>();
    config.put("application.id", name);
    config.put("bootstrap.servers", System.getenv("BENCHMARK_BROKERS"));
    config.put("processing.guarantee", StreamsConfig.EXACTLY_ONCE_V2);
    config.put("commit.interval.ms", System.getenv("BENCHMARK_COMMIT_MS"));
    config.put("state.dir", "state");
    config.put("default.key.serde", Serdes.BytesSerde.class);
    config.put("default.value.serde", Serdes.ByteArraySerde.class);
    config.put("rocksdb.config.setter", Rocks.class);
    config.put("poll.ms", 20);
    config.put("consumer.max.poll.records", 5_000);
    config.put("buffered.records.per.partition", 10_000);
    config.put("producer.compression.type", "lz4");
    config.put("producer.linger.ms", 100);
    config.put("producer.batch.size", 128 << 10);
    config.put("producer.retry.backoff.ms", 20);
    config.put("producer.transaction.timeout.ms", 60_000);

    KafkaStreams streams = new KafkaStreams(topology, new StreamsConfig(config));
    streams.start();
    return streams;
  }

  /** One block cache for all partitions. The Bloom filter is Streams' own default. */
  public static final class Rocks implements RocksDBConfigSetter {
    private static final Cache CACHE = new LRUCache(96L << 20);

    @Override
    public void setConfig(String store, Options options, Map<String, Object> configs) {
      var table = (BlockBasedTableConfig) options.tableFormatConfig();
      table.setBlockCache(CACHE);
      options.setTableFormatConfig(table);
      options.setWriteBufferSize(12L << 20);
      options.setCompressionType(CompressionType.LZ4_COMPRESSION);
      options.setMemtablePrefixBloomSizeRatio(0.02);
      options.setMemtableWholeKeyFiltering(true);
    }

    @Override
    public void close(String store, Options options) {}
  }
}
