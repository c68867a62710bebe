"""Kafka's protocol asks for UTF-8 in a header's name, but brokers take any bytes."""

import asyncio
import json

from aiokafka import AIOKafkaProducer
from aiokafka.record.default_records import _DefaultRecordBatchBuilderPy

COUNT = 10_000


class NotUtf8(str):
    def encode(self, *_):
        return b"caf\xe9"


def test_a_header_name_that_is_not_utf8_stops_nothing(app, monkeypatch):
    for module in ("producer", "message_accumulator"):  # the compiled builder takes only true text
        name = f"aiokafka.producer.{module}.DefaultRecordBatchBuilder"
        monkeypatch.setattr(name, _DefaultRecordBatchBuilderPy)
    worker = app.worker().ready()
    visit = {"user_id": "u", "time": 0, "topics": ["A"]}

    async def send():
        brokers = app.settings["brokers"]
        async with AIOKafkaProducer(
            bootstrap_servers=brokers, compression_type="lz4", linger_ms=200
        ) as producer:
            for number in range(COUNT):  # the odd one comes after a step has taken some
                headers = [(NotUtf8("x"), b"1")] * (number == COUNT - 100)
                await producer.send(
                    app.topic("interactions"), json.dumps(visit).encode(), b"u", headers=headers
                )

    worker.stop()
    asyncio.run(send())
    app.worker().ready()
    assert app.wait_for_events(COUNT)["u"]["events"] == COUNT
