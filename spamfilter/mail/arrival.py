"""When a message arrived."""

from spamfilter.mail.raw import RawMessage

arrival_time = RawMessage.arrival_time
