"""Kombu's Redis transport, made to outlast an outage, to follow a failover and to run on Redis 6.0."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

from kombu.transport import redis as stock
from kombu.transport import virtual

from cases.storage.connection import following_failover


class QoS(stock.QoS):  # type: ignore[misc]
    def ack(self, delivery_tag: str) -> None:
        with self._freeing_its_place(delivery_tag):
            super().ack(delivery_tag)

    def reject(self, delivery_tag: str, requeue: bool = False) -> None:
        with self._freeing_its_place(delivery_tag):
            super().reject(delivery_tag, requeue)

    @contextmanager
    def _freeing_its_place(self, delivery_tag: str) -> Iterator[None]:
        """Kombu keeps the place taken if Redis fails. A worker with none left asks for no task, so never reconnects."""
        try:
            yield
        finally:
            virtual.QoS.ack(self, delivery_tag)

    def restore_visible(self, start: int = 0, num: int = 10, interval: int = 10) -> None:
        """Kombu's own needs Redis 6.2, or no worker starts. This takes no lock: a wake-up may be doubled."""
        with self.channel.conn_or_acquire() as client:
            before = time.time() - self.visibility_timeout
            for tag in client.zrangebyscore(self.unacked_index_key, 0, before, start, num or -1):
                self.restore_by_tag(tag, client)


class Channel(stock.Channel):  # type: ignore[misc]
    QoS = QoS
    connection_class = following_failover(stock.Channel.connection_class)
    connection_class_ssl = following_failover(stock.Channel.connection_class_ssl)


class Transport(stock.Transport):  # type: ignore[misc]
    Channel = Channel
