"""English wording that shows what a sentence does: ask, report, change the topic or lean on what came before."""

import re

from basics.stems import stem


def _any(*patterns: str) -> re.Pattern[str]:
    return re.compile("|".join(f"(?:{pattern})" for pattern in patterns), re.IGNORECASE)


_AUXILIARY = r"(?:can|could|would|will|do|does|did|is|are|was|were|has|have|should|may|am)(?:n?'t)?"
_SUBJECT = r"(?:i|we|you|u|there|it|my|our|your|the|a|an|this|that|someone|somebody|anyone)"
_QUESTION = (
    rf"(?:(?:how|why|what|where|when|who) {_AUXILIARY}|(?:how|what|where|who)'?s|how (?:to|much|many|long|often|come)"
    rf"|what happens|(?:what|which) \w+ {_AUXILIARY}|{_AUXILIARY} {_SUBJECT}|any (?:chance|plans?|way|idea|news))\b"
)
_ORDER = r"(?:send|refund|cancel|add|update|change|remove|delete|fix|reset|resend|tell|explain|switch|upgrade|close)"
_MANY = r"(?:two|three|four|five|six|[2-9]|couple(?: of)?|few|several|some|list of|handful of)"
_THING = r"(?:question|thing|issue|problem|request|point|item|matter|bug|idea|ask|suggestion|topic|note)"

REPLY = _any(r"(?:re|fwd?):")
QUESTION = _any(_QUESTION)
ASKS = _any(
    r"\?[!\")]*$",
    rf"(?:^|, ){_QUESTION}",
    rf"^{_ORDER} (?:me|us|my|our)\b",
    r"\b(?:please|pls|plz|kindly) (?!see|find|note)\w",
    r"\b(?:i|we)(?:'?d| would)? (?:also |really |just |still |now )*(?:want|need|wish)(?:ed)? (?!it\b)",
    r"\b(?:i|we)(?:'?d| would) (?:also |really |just )*(?:like|prefer)\b",
    r"\b(?:(?:wanted|like) to (?:ask|know)|(?:needs?|has) to be|needs \w+ing|hoping (?:to|you|for)|looking for)\b",
    r"\b(?:grateful|appreciate it) if\b",
    rf"^(?:whether|{_ORDER} (?:a|an|the|support))\b",
    r"\b(?:would|'d) (?:also |really )*(?:be (?:\w+ )?(?:nice|great|good|helpful|useful|handy|lovely|cool|awesome"
    r"|amazing|wonderful|fantastic|brilliant|welcome)|love|help|save|appreciate)\b",
    r"\b(?:wondering|wonder|whether|ask(?:s|ed|ing)? (?:if|how)|suggest|curious|feature request|suggestion"
    r"|you should|(?:figure|work) out how)\b",
    r"\b(?:(?:can|could|would) you|how (?:do|can) (?:i|we)|let (?:me|us) know|(?:can't|cannot) find)\b",
)
REPORTS = _any(
    r"\b(?:broken?|crash\w*|freez\w+|frozen?|hangs|fail\w*|errors?|bug|stuck|blank|missing|wrong|incorrect\w*|slow"
    r"|disappear\w*|vanish\w*|gone(?! well)|times? out|timing out|stopped|no longer|unable|duplicate\w*|twice"
    r"|garbled|empty"
    r"|(?:over)?charged|billed|declined|locked out|cut off|spins|forever|keeps? \w+ing|[45]0\d|nothing)\b",
    r"(?<!\bi )(?<!\bwe )\b(?:does|do|is|are|wo|did|has|have)(?:n'?t| ?not)\b(?! (?:sure|urgent|a big))",
    r"\b(?:denied|refused|typo|misspel\w+|forgot(?:ten)? (?:my|our)|wipes|corrupt\w*|glitch\w*|expired)\b",
    r"\b(?:can'?t|can ?not|(?:do|did|have)(?:n'?t| not) (?:get|got|receiv|see|recogni)\w*)\b",
    r"\b(?:not \w+ing|never (?:arriv|receiv|got|came|come|load|show|finish)\w*|instead of|still (?:shows|says))\b",
    r"\b(?:(?:logs|signs|kicks|throws) (?:me|us)|ignores|forgets|loses|resets|jumps|flickers|overlaps?|rejected|late"
    r"|(?:returns?|gets?|is|are|has) no|upside down|sideways|gr[ae]yed|out of (?:order|date|sync)"
    r"|trouble|bounc\w+)\b",
    r"^(?:the|my|our) (?:\w+ ){1,4}(?:shows|displays|appears|gives|comes out|opens|only|never)\b",
)
# "Two quick questions:"
ANNOUNCES = _any(rf"\b{_MANY} (?:\w+ ){{0,2}}{_THING}s\b", rf"\b(?:{_THING}s|(?:ask|check|know|with) the following):")
# These say outright that the topic changes.
NEW_TOPIC = _any(
    r"^(?:(?:and|oh|also|ok|so|then)[, ]+){0,3}(?:"
    r"(?:separately|unrelated(?:ly| to (?:that|this)|(?= but| ?[-–—,:]))|by the way|btw|p\.? ?(?:p\.? ?)?s\b\.?"
    r"|on (?:an?other|an? (?:\w+ )?(?:different|separate|unrelated|side)) (?:note|topic|subject|matter)"
    r"|while (?:i'm|i am|we're|you're|i have you|i've got you)(?: (?:here|at it|writing))?|before i forget"
    r"|(?:second|third|fourth|fifth|last)ly|(?:second|third|fourth|fifth|last)(?=[,:]))(?!\w)"
    r"|(?:an?|one) (?:\w+ )?(?:wish|suggestion|idea|request|question|bug)(?=:)"
    rf"|(?:(?:an?|one|my|the) )?(?:\w+ly )?(?:another|other|more|last|second|third|final|separate|unrelated|different)"
    rf" (?:quick |small )?{_THING}(?: is(?: that)?\b|(?= ?[-–—,:.]))"
    r")[-–—\s,:.]*(?:but )?"
)
# These add something, which may be a request or a detail.
ADDITION = _any(
    r"^oh,? and (?!also)",
    r"^(?:(?:and|oh)[, ]+){0,2}(?:also|additionally|furthermore|moreover|in addition(?=,)|plus(?! plan| tier)"
    r"|finally|(?:besides"
    r"|apart from|other than) that|next(?=,))\b[\s,:]*",
)
INNER_ADDITION = _any(r"^(?:\S+ ){1,3}also\b(?! (?:tried|checked|cleared|looked|restarted|reinstalled|attached))")
LEAD_IN = _any(
    r"^(?:(?:and|oh|but|firstly|first of all|first off)\b[\s,:]+|first(?: question| thing| issue)?[,:] |(?:one|two"
    r"|three)[,:] )+"
)
BOILERPLATE = _any(r"intended recipient|e-?mail.{0,40}\bconfidential|received this.{0,20} in error|before printing")
# Praise and facts about the writer, which need no answer.
BACKGROUND = _any(
    r"\b(?:thanks?|love|loving|great|enjoy\w*|happy|hope|sorry|worked|works now|attached|fine)\b",
    r"^(?:i|we)(?:'m|'re|'ve| am| are| have| use| run| just| recently| also)\b|^my name",
)
# What follows one of these is evidence, however it is worded.
EVIDENCE = _any(
    r"\b(?:steps|reproduce|repro|tried|i did|happen(?:s|ed)|logs?|trace(?:back)?|output|console|symptoms|details|says"
    r"|message|error|environment|checked|for example|noticed)\b[^.?!:]{0,40}:$",
    r"^(?:steps to reproduce|to reproduce|steps)\W*$",
)
STEP = _any(r"(?:i )?(?:go|went|open|click|tap|press|select|choose|log ?in|sign in|navigate|launch|visit)(?:ed)? ")
STATEMENT = _any(r"(?:the|my|our|it|i|we) .*\.$")
SLOGAN = _any(r"(?:need|want|looking for|please consider|how did we|how am i|have you (?:seen|tried)|did you know)\b")
MACHINE_TEXT = _any(
    r"^\W{0,2}(?:\d{4}-\d\d-\d\d|\d\d:\d\d:\d\d|(?-i:ERROR|WARN|INFO|DEBUG|FATAL)|traceback|at \S+\(|file \")",
    r"^[\w.]*(?:error|exception):",
    r"^(?:expected|actual|observed|result|browser|os|version)(?: \w+)?:",
    r"^[{}<$]",
)
LEANS = _any(
    r"^(?:if (?:so|not|yes|no|that|it|this|there)|or|otherwise|in (?:that|which) case|i mean|in other words|that is"
    r"|specifically|basically|for (?:example|instance)|e\.g|i\.e|ideally|so|then|instead|alternatively|because|even"
    r"|which (?:one|should|is)|what about|how about|failing that|put \w+ way|to be clear|now|same|either|however"
    r"|meanwhile|until then)\b",
    r"\b(?:the same|workaround|known (?:issue|bug|problem)|in the meantime|doing (?:\w+ )?wrong|missing something"
    r"|the error(?!:? [\"'“‘\d])|the (?:issue|problem|bug|difference|duplicate|extra|above)|one of them|the two)\b",
)
# Without a sign of a new topic, these give the reason for a request, or its terms.
QUALIFIES = _any(
    r"^(?:(?:i|we) (?:want|need)|(?:please |can you |could you )+(?:include|make sure|use|put|attach|keep))\b",
    r"^(?:(?:do|would|will) (?:i|we) (?:need|have to|lose|get|be)|should (?:i|we)|if|will)\b",
)
# "The sidebar keeps flickering"
NAMES_ITS_SUBJECT = _any(r"^(?:the|my|our) |^\w+s (?:are|do|don'?t|aren'?t|get|keep)\b")
ABOUT_THE_PRODUCT = _any(
    r"^(?:do|does) (?:you|your \w+|the app) (?:offer|support|accept|integrate|have an?|sell|ship)\b"
)
POSTSCRIPT = _any(r"\bp\.? ?s\b|\bbtw\b|by the way")
SEVERAL = _any(rf"\b(?:{_THING}s|following)\b")
# A pronoun with nothing before it in the sentence to stand for. "Is it possible" and "this month" point at nothing.
POINTS_BACK = _any(
    r"\b(?:it|they|them|its|ones?(?=\W*$))\b(?!(?:'d|'s| would| is)? (?:also |really )?(?:possible|help"
    r"|be (?:\w+ )?(?:possible|nice|great|good|helpful|useful|handy|lovely|cool|awesome|amazing|wonderful|brilliant)))",
    r"\b(?:this|these|those)\b(?! (?:month|week|year|morning|afternoon|quarter))",
    r"\bthat\b(?! (?:i|we|you|the|my|our|an?)\b)",
)
# Words that any request may have, so they say nothing about its topic.
_PLAIN_TEXT = """a about able above advance advice advise after again all already also always am an and another answer
any anybody anyone anything appreciate appreciated are aren as asap ask assist assistance at available aware back be
because been before being best both broken bug but by can cannot cant case cause caused causes causing chance check
clarify come confirm correct could couldn day did didn details do docs documentation does doesn doing don done dont
else end error eta even ever every exactly expect expected explain explanation fail failed fails figure find fine fix
fixed fixing for from further get gets getting give go goes going good got great guidance guide had happen happened
happening happens has have haven having he help helpful her here him his how i idea ideas if im in info information
instructions into investigate is isn issue issues it its just keep keeps kindly know known let like ll long look
looking lot love make many may me mean means might missing more much must my need needed needs new next nice no normal
not nothing now of off on once one only option or other our out over please pls point possible problem problems
procedure proceed process provide question quick quickly re really reason recommend resolve resolved right say says
see seem seems seen she should show side since so solution solve some somebody someone something soon sort sorted
start step steps still such suggest suggestion suggestions supposed sure take tell than thank thanks that the their
them then there these they thing things think this those thoughts through time to today too tried try trying
understand up urgent urgently us use used using ve very want was wasn way we were what when where whether which while
who why will wish with without won wondering work working works would wrong yet you your"""
_PLAIN = frozenset(_PLAIN_TEXT.split())


def topic_words(text: str) -> set[str]:
    return {stem(word) for word in re.findall(r"[a-z]{2,}", text.lower()) if word not in _PLAIN}


def points_back(text: str) -> bool:
    pronoun = POINTS_BACK.search(text)
    # One word before it is a verb, as in "can I export it?"
    return pronoun is not None and len(topic_words(text[: pronoun.start()])) < 2
