"""A message as Python programs hold it, to the bytes that everything else reads."""

from email.message import Message


def as_bytes(message: object) -> bytes:
    if isinstance(message, bytes | bytearray | memoryview):
        return bytes(message)
    if isinstance(message, str):
        try:
            return message.encode(errors="surrogateescape")
        except UnicodeEncodeError:  # Half of a pair, which stands for no byte.
            return message.encode(errors="replace")
    if isinstance(message, Message):
        try:
            return message.as_bytes(policy=message.policy.clone(max_line_length=None))
        except UnicodeEncodeError:
            # A message that was parsed from text has characters where bytes are expected.
            return as_bytes(message.as_string())
    raise TypeError(f"a message is bytes or text, not {type(message).__name__}")
