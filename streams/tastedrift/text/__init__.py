"""From what people write to words, topics and sentiment. Its libraries load on first use."""
