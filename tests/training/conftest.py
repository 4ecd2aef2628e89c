from tests.store.fixtures import db, first_model, mailbox, trained

__all__ = ["db", "first_model", "mailbox", "trained"]
