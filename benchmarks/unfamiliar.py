"""Ham of a kind that was left out of the training, and training with very little ham."""

import random
import re
from collections import Counter
from statistics import mean

from benchmarks.common import by_class, heading, read, row
from benchmarks.trained_once import our_verdicts, sample, their_verdicts

DRAWS = 5
FEW_HAM = (10, 20, 50, 150)
MANY_SPAM = 1500
GROUPS = 4
HEADERS = {
    "lists": re.compile(rb"^(?:list-id|x-beenthere|mailing-list|sender):\s*(.*)", re.I | re.M),
    "sender domains": re.compile(rb"^from:.*@([\w.-]+)", re.I | re.M),
}


def main(corpora):
    mail = {corpus.name: corpus.examples for corpus in corpora}
    left_out(mail)
    print()
    few_ham({name: mail[name] for name in ("spamassassin", "trec06p") if name in mail})


def left_out(mail):
    """Each cell is ours / bogofilter's."""
    heading("Trained on half of", "Then given", "Ham", "Ham marked spam", "Other spam caught")
    for trained_on, given, rounds in splits(mail):
        results = [[], []]
        for training, tested in rounds:
            for found, verdicts in zip(results, (our_verdicts, their_verdicts), strict=True):
                found += verdicts(training, tested)
        examples = [example for _, tested in rounds for example in tested]
        ham, spam = zip(*(by_class(examples, found) for found in results), strict=True)
        row(
            *(trained_on, given, f"{len(ham[0]):,}"),
            " / ".join(str(verdicts.count("spam")) for verdicts in ham),
            " / ".join(f"{verdicts.count('spam') / len(verdicts):.1%}" for verdicts in spam),
        )


def splits(mail):
    """Give a description and the (training, test) pairs of each split that the corpora allow."""
    whole = mail.get("spamassassin", [])
    mail = {
        **mail,
        "hard-ham": [one for one in whole if "hard-ham" in one.source.name],
        "spamassassin less hard-ham": [one for one in whole if "hard-ham" not in one.source.name],
    }
    notices = ("commercial", "bounces")
    for trained_on, more_ham, given in (
        ("spamassassin less hard-ham", "", ["hard-ham"]),
        ("list-nvdimm", "list-usrp", notices),
        ("list-nvdimm", "list-usrp", ["hard-ham"]),
        ("list-nvdimm", "", ["list-usrp"]),
        ("list-erofs", "list-usrp", notices),
        ("spamassassin", "", notices),
        ("spamassassin", "", ["chinese"]),
        ("trec06p", "", [*notices, "hard-ham"]),
    ):
        if all(mail.get(name) for name in (trained_on, *given, more_ham or trained_on)):
            ham = [one for name in given for one in mail[name] if not one.label]
            training, tested = halved(mail[trained_on], ham)
            title = f"{trained_on}, and 1,000 of {more_ham}" if more_ham else trained_on
            yield title, ", ".join(given), [(training + mail.get(more_ham, [])[:1000], tested)]
    for name in ("spamassassin", "trec06p"):
        for kind, header in HEADERS.items() if name in mail else ():
            yield f"{name}, less some {kind}", f"those {kind}", without_groups(mail[name], header)


def halved(examples, ham):
    """Train on every other example, and test on `ham` and on the spam among the others."""
    return examples[::2], ham + [one for one in examples[1::2] if one.label]


def without_groups(examples, header):
    """Leave out the ham of the 40 most common values of a header field, a quarter at a time."""
    values = [None if one.label else header_value(one, header) for one in examples]
    common = [value for value, _ in Counter(filter(None, values)).most_common(40)]
    rounds = []
    for number in range(GROUPS):
        group = set(common[number::GROUPS])
        pairs = list(zip(examples, values, strict=True))
        kept = [one for one, value in pairs if value not in group]
        rounds.append(halved(kept, [one for one, value in pairs if value in group]))
    return rounds


def header_value(example, header):
    found = header.search(read(example).partition(b"\n\n")[0])
    return found and found[1].strip().lower()


def few_ham(mail):
    """Each cell is ours / bogofilter's, over several random draws."""
    heading(
        *(f"Trained on {MANY_SPAM:,} spam and", "Other ham marked spam, worst draw"),
        "Other spam caught, mean",
    )
    for name, examples in mail.items():
        ham, spam = by_class(examples, examples)
        for count in FEW_HAM:
            draws = [draw(ham, spam, count, random.Random(seed)) for seed in range(DRAWS)]
            shares = [
                [marked_shares(tested, verdicts(training, tested)) for training, tested in draws]
                for verdicts in (our_verdicts, their_verdicts)
            ]
            row(
                f"{count} ham of {name}",
                " / ".join(f"{max(lost for lost, _ in each):.2%}" for each in shares),
                " / ".join(f"{mean(caught for _, caught in each):.0%}" for each in shares),
            )


def draw(ham, spam, count, chance):
    training = sample(ham, count, chance) + sample(spam, MANY_SPAM, chance)
    names = {one.source.name for one in training}
    others = [[one for one in kind if one.source.name not in names] for kind in (ham, spam)]
    return training, sample(others[0], 4000, chance) + sample(others[1], 300, chance)


def marked_shares(examples, verdicts):
    return [found.count("spam") / len(found) for found in by_class(examples, verdicts)]
