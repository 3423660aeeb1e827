"""What a heading suggests. No word alone leaves anything out: the numbers must agree with it."""

import re
from collections import Counter
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

_UNIT = r"(?: ?[(\[].*[)\]]| (?:in |/ ?)?(?:nm|[uµμ]m|cm-1|hz|m?s|min))?"
_AXIS = (
    r"wave(?: ?(?:length|number)s?)?|wvl|wl|lambda|λ|nm|cm-1|(?:raman |chemical )? ?shift|ppm|m/?z"
    r"|2 ?theta|frequency|band|channel"
)
_KEY = (
    r"id|index|idx|no|nr|#|row|name|label|class|target|group|sample|subject|patient|gene|probe|cell"
    r"|barcode|feature|spectrum|material|pixel|time|timestamp|date|year|unnamed: 0"
)
_CODE = r"label|class|target|group|(?:.* )?id|id ref|entrez.*"
_PLACE = r"chr(?:om|omosome)?|(?:row |average )?m/?z(?: ?(?:med|min|max))?"
_ANNOTATION = (
    r"(?:chrom|gene|tx|transcript|effective)? ?(?:start|end|length)|pos|position|total|sum"
    r"|base ?mean|(?:row |average )?(?:rt|retention time)(?: ?(?:med|min|max))?"
)
_DESIGN = r"(?:dose|time ?point|day|hour|age|rep|replicate|batch|condition)s?"
_SUBJECT = (
    r"(?:.* )?symbol|protein|peptide|transcript|taxon|taxa|species|otu|asv|metabolite|compound"
    r"|term|word|document|site|item"
)
_STEM = re.compile(r"[^\W\d_]*")


def words(heading: str) -> str:
    """ "Gene_ID", "gene.id", "geneId" and "#gene id" are all "gene id"."""
    spaced = re.sub(r"(?<=[a-z])(?=I[Dd]$)|[_.\s]+", " ", heading).lower()
    return spaced.removeprefix("#").strip() or spaced


def _is(pattern: str, heading: str) -> bool:
    return re.fullmatch(f"(?:{pattern}){_UNIT}", words(heading)) is not None


def names_axis(heading: str) -> bool:
    return _is(_AXIS, heading)


def names_code(heading: str) -> bool:
    return _is(_CODE, heading)


def names_key(heading: str) -> bool:
    """Whether a column with this heading would identify its rows."""
    return _is(rf"{_AXIS}|{_CODE}|(?:{_KEY})s?(?: ?(?:id|name|no|nr|number|#))?", heading)


def names_place(heading: str) -> bool:
    """Where a feature lies in a genome or a mass spectrum."""
    return _is(_PLACE, heading)


def names_annotation(heading: str) -> bool:
    return _is(f"{_PLACE}|{_ANNOTATION}", heading)


def names_design(label: str) -> bool:
    """Whether a row of this name usually describes the samples."""
    return _is(f"{_DESIGN}|{_CODE}", label)


def names_subject(label: str) -> bool:
    """Whether this is more often the heading over the rows' names than one of them."""
    return _is(_SUBJECT, label)


def stem(label: str) -> str:
    """The letters that a label begins with."""
    return str(_STEM.findall(label)[0].lower())


def in_series(labels: Sequence[str], share: float = 1 / 3) -> NDArray[np.bool_] | None:
    """Which labels begin with the same letters as another, as s1 and s2 do. None if few do."""
    stems = [stem(label) if label else None for label in labels]
    counts = Counter(stems)
    shared = np.array([letters is not None and counts[letters] > 1 for letters in stems])
    return shared if shared.sum() >= max(3, share * len(labels)) else None
