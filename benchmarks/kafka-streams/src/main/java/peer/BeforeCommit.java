package peer;

import java.util.Map;
import org.apache.kafka.streams.processor.StateStore;
import org.apache.kafka.streams.processor.StateStoreContext;
import org.apache.kafka.streams.processor.api.ProcessorContext;
import org.apache.kafka.streams.processor.internals.InternalProcessorContext;
import org.apache.kafka.streams.processor.internals.ProcessorNode;
import org.apache.kafka.streams.processor.internals.ProcessorRecordContext;
import org.apache.kafka.streams.state.StoreBuilder;
import org.apache.kafka.streams.state.internals.CacheFlushListener;
import org.apache.kafka.streams.state.internals.CachedStateStore;

/**
 * Runs an action where Streams flushes its record caches: in the transaction, before its commit.
 * The record cache holds bytes, and would cost a decoding and an encoding for every event; through
 * this hook a processor caches objects. It enters the processor's context as the DSL's flush
 * listener does.
 */
final class BeforeCommit implements StateStore, CachedStateStore<Void, Void> {
  static final String NAME = "before-commit";

  private InternalProcessorContext<?, ?> context;
  private ProcessorNode<?, ?, ?, ?> node;
  private ProcessorRecordContext record;
  private Runnable action;
  private boolean open;

  /** Call while processing a record. The action runs once. */
  void schedule(ProcessorContext<?, ?> processing, Runnable next) {
    context = (InternalProcessorContext<?, ?>) processing;
    node = context.currentNode();
    record = context.recordContext();
    action = next;
  }

  @Override
  public void flushCache() {
    if (action == null) return;
    var otherNode = context.currentNode();
    var otherRecord = context.recordContext();
    context.setCurrentNode(node);
    context.setRecordContext(record);
    try {
      action.run();
    } finally {
      action = null;
      context.setCurrentNode(otherNode);
      context.setRecordContext(otherRecord);
    }
  }

  @Override
  public void clearCache() {
    action = null;
  }

  @Override
  public boolean setFlushListener(CacheFlushListener<Void, Void> listener, boolean oldValues) {
    return false;
  }

  @Override
  public void init(StateStoreContext stores, StateStore root) {
    stores.register(root, (key, value) -> {});
    action = null;
    open = true;
  }

  @Override public String name() { return NAME; }
  @Override public void close() { open = false; }
  @Override public boolean isOpen() { return open; }
  @Override public boolean persistent() { return false; }

  static final class Builder implements StoreBuilder<BeforeCommit> {
    @Override public BeforeCommit build() { return new BeforeCommit(); }
    @Override public String name() { return NAME; }
    @Override public boolean loggingEnabled() { return false; }
    @Override public Map<String, String> logConfig() { return Map.of(); }
    @Override public Builder withCachingEnabled() { return this; }
    @Override public Builder withCachingDisabled() { return this; }
    @Override public Builder withLoggingEnabled(Map<String, String> config) { return this; }
    @Override public Builder withLoggingDisabled() { return this; }
  }
}
