"""The two classes, and every tuned constant. docs/scoring.md shows where each one is used."""

from typing import NamedTuple

LABELS = ("ham", "spam")
HAM, SPAM = 0, 1

# Weights are stored in hundredths and measurements in thousandths. Sums of whole numbers are
# exact, so forgetting a message restores them.
WEIGHT_UNIT = 100
VALUE_UNIT = 1000


class Params(NamedTuple):
    """The constants of scoring and learning. The defaults serve all mail."""

    # What each model's votes add to the score.
    multinomial_weight: float = 10.5
    bernoulli_weight: float = 5.25
    gaussian_weight: float = 0.25
    # Imagined fields that abstain, so that a vote among few fields is less sure.
    abstaining_fields: float = 1.5

    # Additive smoothing of the token counts, shared between the classes by their sizes.
    multinomial_alpha: float = 0.35
    bernoulli_alpha: float = 0.6
    # How much evidence a field needs for half a vote.
    multinomial_damping: float = 20.0
    bernoulli_damping: float = 5.0
    # Only the part of a log ratio beyond this counts, as the many mild tokens echo each other.
    bernoulli_threshold: float = 1.7
    # During training, the smoothing is shared out again once the log of the ratio between the
    # classes' sizes has moved this far beyond what chance moves it.
    max_drift: float = 0.03

    # Added to each variance, so that a constant measurement cannot decide alone.
    variance_floor: float = 0.2
    # Added to the sum of squared deviations, so that a class seen little says little.
    prior_spread: float = 3.0
    # The largest Gaussian log ratio, as real tails are far heavier than a normal distribution's.
    gaussian_clip: float = 1.3

    # A message's error is a logistic curve of how far its score falls short of this margin.
    error_margin: float = 0.4
    error_slope: float = 1.2
    # A message that the model got less wrong than this is recorded, but not counted.
    smallest_error: float = 0.02
    # In a class of `established_class` messages, errors below this are counted by sampling.
    sampled_error: float = 0.08
    established_class: int = 1000
    # The same size for a run of one label, in which small errors are all that there is.
    established_one_sided_class: int = 2000
    # The number of messages whose labels make up the mix of the moment.
    mix_window: int = 30

    # The number of recent scores that calibration is fitted to.
    calibration_window: int = 2500
    # The scale and offset before any fit; a well-trained model's scale is about 2.
    default_scale: float = 1.5
    default_offset: float = 0.0
    # How firmly the fit is held to each default: the precision of its prior.
    scale_precision: float = 5.0
    offset_precision: float = 3.0
    scale_bounds: tuple[float, float] = (0.3, 4.0)
    # How far the mix of the moment is taken to explain a label.
    mix_trust: float = 0.7

    # The ceiling on a message's log likelihood ratio rises with its resemblance to the learned
    # spam, and with the share of ham in the counted messages.
    resemblance_weight: float = 75.0
    counted_ham_weight: float = 14.0
    # It falls with the share of unknown tokens in each of the fields of the message's origin, and
    # with the square root of the number of spam learned for each ham.
    unknown_origin_weight: float = 4.0
    imbalance_weight: float = 1.0
    # What each unknown token adds to a field's damping, when resemblance is measured.
    unknown_token_damping: float = 3.0
    # Unfamiliar mail may still lean this far to spam, which is unsure at any estimated prior.
    lowest_ceiling: float = 0.9
    # The share of the log likelihood ratio that is discarded while a class is empty. It falls to
    # nothing as the class grows to `minimum_class`.
    untrained_doubt: float = 0.5

    # A long text is searched for a spam-like passage if its log likelihood ratio is below this.
    passage_search_below: float = 6.0
    # A passage is picked for its evidence, so its log likelihood ratio and its ceiling are lowered.
    passage_discount: float = 1.5
    passage_ceiling_discount: float = 3.0
    # After that, it must have this log likelihood ratio to count in place of the whole text.
    passage_minimum: float = 0.9

    # The filter learns from its own verdict where the log likelihood ratio is beyond these.
    sure_ham: float = -4.5
    sure_spam: float = 5.0
    # With less ham than this it is sure of nothing, and learns mail that is merely likely ham.
    thin_class: int = 100
    # It does the same in a first training while at most this share of an inbox looks like spam.
    clean_share: float = 0.05
    # A first training puts a message off if it scores so far against its label, and holds it back
    # if it scores as far as `contradiction` when all else is learned.
    suspicion: float = 2.0
    contradiction: float = 2.5
    # Unread mail in the inbox is put off sooner. All of that is held back if this share of it has
    # such a log likelihood ratio.
    unread_suspicion: float = 1.0
    plain_spam: float = 4.0
    plain_spam_share: float = 0.25
    # Only a model with this many messages of each class contradicts a label.
    contradicting_class: int = 30
    # Messages of this weight or more are scored again at the end, each without its own counts.
    suspect_weight: float = 0.3
    # A folder of unknown name is left out if the median log likelihood ratio of its mail is this.
    spam_like_folder: float = 2.0

    # People keep their ham and delete their spam, so lopsided folders say little about new mail.
    training_prior_bounds: tuple[float, float] = (0.2, 0.8)
    estimated_prior_bounds: tuple[float, float] = (0.05, 0.95)
    # Verdicts begin when each class has this many messages.
    minimum_class: int = 10


DEFAULTS = Params()
