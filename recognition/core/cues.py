"""The cue phrases for negation, uncertainty and family context. They were written for this project."""

import re
from collections.abc import Iterator
from functools import cache
from itertools import product
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ontology.core.words.forms import parse_word_set

# Modifiers.
NEGATED = 0
UNCERTAIN = 1
FAMILY = 2
MODIFIER_COUNT = 3

# The singular "relative" is omitted, because it is also an adjective.
KIN = (
    "mother|father|mom|mum|dad|parent|parents|brother|brothers|sister|sisters|sibling|siblings|sib|sibs|son|sons|"
    "daughter|daughters|aunt|aunts|uncle|uncles|cousin|cousins|niece|nephew|grandmother|grandfather|grandparent|"
    "grandparents|grandma|grandpa|grandson|granddaughter|relatives|wife|husband"
)
# Commas separate cues, spaces separate the words of a cue, and "|" separates the alternatives for a word.
FORWARD_CUES = {
    NEGATED: "no, not, without, w o, denies|denied|deny|denying, never, neither, nor, negative|neg for, free of, "
    "absence of, ruled|rules out, excluded|excludes, fails|failed to reveal|show|demonstrate|detect, "
    "unremarkable for, doesnt|didnt|hasnt|hadnt|isnt|wasnt|dont, rather than, resolution of, none, "
    "no|neither patient has|had|developed|is|was, no other patient has|had|developed|is|was",
    UNCERTAIN: "possible|possibly|probable|probably|likely|suspected|suspect|questionable|presumed|query|maybe|"
    "perhaps|equivocal|whether|if|unless|versus|vs, may|might|could have|be|represent|reflect|indicate|develop, "
    "rule|ruling out, r o, to exclude, cannot|cant|not exclude, cannot|cant|not rule out, "
    "concern|concerns|concerning|suspicious|suspicion|worrisome for|of|about, suggestive|possibility|question of, "
    "suggests|suggesting, risk of|for, evaluate|evaluation|assess|screen|screening|monitor|watch|workup for, "
    "differential diagnosis, in case of",
    FAMILY: f"family history|hx, fh|fhx, family member|members, {KIN}, maternal|paternal history",
}
BACKWARD_CUES = {
    NEGATED: "is|was|are|were|been ruled out, is|was|are|were|been excluded|denied|negative|absent, "
    "not seen|present|noted|observed|found|identified|detected|appreciated|demonstrated|visualized|reported|"
    "elicited|evident|apparent, has|have|had resolved",
    UNCERTAIN: "is|was|are|were suspected|possible|likely|unlikely|considered|questionable|uncertain, "
    "cannot|cant|not be excluded, cannot|cant|not be ruled out, not excluded, not ruled out, "
    "not been excluded, not been ruled out, may|might be present",
    FAMILY: f"in {KIN}, in his|her|their|the|a|an|both|two|one {KIN}|family, "
    f"in his|her|their|the|a|an|both|two|one|another maternal|paternal|older|younger|twin|patient {KIN}, "
    f"in maternal|paternal {KIN}",
}
# These cues modify the preceding tokens if they end a phrase, as in "Seizures: no" and "ataxia absent".
PHRASE_FINAL_CUES = {
    NEGATED: "no|none|negative|neg|absent|denied|denies|excluded|resolved, ruled out",
    UNCERTAIN: "suspected|possible|unlikely|likely|unknown|unclear",
}
# These phrases contain a cue but apply no modifier.
PSEUDO_CUES = (
    "not only|necessarily|just, no change|increase|decrease|improvement|relief|response|doubt, "
    "no significant|interval change, not improve|improved|respond|responding|relieved|controlled|resolve, "
    "without difficulty|improvement|relief, with or without, with and without, gram negative, whether or not, "
    "not otherwise specified, none the less, "
    f"{KIN} report|reports|reported|states|stated|says|said|notes|noted|noticed|notices|describes|described|"
    "feels|felt|thinks|brought|observed|concerned|complained|recalls|sought, "
    f"{KIN} is|are|was|were concerned|worried, {KIN} has|have|had noticed|noted|observed, "
    f"per|by|with|to|from {KIN}, per|by|with|to|from his|her|the|their {KIN}, old|healthy|consanguineous {KIN}, "
    "son|daughter of"
)
CONTRAST_TERMINATORS = (
    "but|however|although|though|yet|except|apart|aside|whereas|nevertheless|presents|presented|presenting|"
    "complains|complained|admits|endorses, other than, positive|significant|notable|remarkable for"
)
CLAUSE_TERMINATORS = (
    "which|who|because|since|until|while|when|causing|despite, secondary|due to, cause|causes|etiology|source|"
    "reason of|for, and has|had|is|was|he|she|they|there|developed|shows|showed|reports|a|an, he|she|they|patient "
    "has|had|is|was|does|did|developed|reports|also, there is|was|are|were"
)
TERMINATORS = {
    NEGATED: f"{CONTRAST_TERMINATORS}, {CLAUSE_TERMINATORS}, only|still, normal, for his|her|their|this",
    UNCERTAIN: f"{CONTRAST_TERMINATORS}, {CLAUSE_TERMINATORS}, given",
    FAMILY: "he|she|patient|proband|presents|presented|presenting|boy|girl|infant|baby|child|we, but|however|whereas",
}
# After a comma, these words start a new clause about the patient, whereas a noun continues a list.
CLAUSE_START_WORDS = parse_word_set("has had with shows showed mild mildly slight slightly moderate some just positive")
FAMILY_HEADER_PATTERN = re.compile(rf"\b(?:family|fh|fhx|pedigree|{KIN})\b")
NEGATION_HEADER_PATTERN = re.compile(r"\b(?:negatives?|absent|excluded|denies)\b")

type CueRole = Literal["forward", "backward", "phrase_final", "terminator", "pseudo"]
# The modifiers for which a phrase has each role.
type CueRoles = dict[CueRole, list[int]]

CUES_BY_ROLE: dict[CueRole, dict[int, str]] = {
    "forward": FORWARD_CUES,
    "backward": BACKWARD_CUES,
    "phrase_final": PHRASE_FINAL_CUES,
    "terminator": TERMINATORS,
    "pseudo": {NEGATED: PSEUDO_CUES},
}


class CueIndex(NamedTuple):
    roles_by_phrase: dict[tuple[str, ...], CueRoles]
    word_ids: dict[str, int]  # For the first two words of each cue. Any other word has id 0.
    max_lengths: NDArray[np.int8]  # By two word ids: the length of the longest cue that can start with those words.


@cache
def build_cue_index() -> CueIndex:
    roles_by_phrase: dict[tuple[str, ...], CueRoles] = {}
    for role, cues_by_modifier in CUES_BY_ROLE.items():
        for modifier, cue_list in cues_by_modifier.items():
            for phrase in _expand_cue_list(cue_list):
                roles_by_phrase.setdefault(phrase, {}).setdefault(role, []).append(modifier)
    initial_words = dict.fromkeys(word for phrase in roles_by_phrase for word in phrase[:2])
    word_ids = {word: word_id for word_id, word in enumerate(initial_words, 1)}
    max_lengths = np.zeros((len(word_ids) + 1, len(word_ids) + 1), np.int8)
    for phrase in sorted(roles_by_phrase, key=len):
        max_lengths[tuple(word_ids[word] for word in phrase[:2])] = len(phrase)
        roles = roles_by_phrase[phrase]
        # "She has" terminates every scope that "she" terminates.
        if "terminator" in roles:
            first_word_roles = roles_by_phrase.get(phrase[:1], {})
            roles["terminator"] = sorted({*roles["terminator"], *first_word_roles.get("terminator", ())})
    return CueIndex(roles_by_phrase, word_ids, max_lengths)


def _expand_cue_list(cue_list: str) -> Iterator[tuple[str, ...]]:
    """Yield every phrase that the comma-separated `cue_list` denotes."""
    for cue in cue_list.split(", "):
        yield from product(*(alternatives.split("|") for alternatives in cue.split()))
