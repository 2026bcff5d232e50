"""Words that hold a mail whatever else it says: one rule for each hold.

A rule in RULES lists only what is nearly never routine. Words in HINTS are as often harmless, so they hold a mail only
if its meaning bears them out. Everyday words, such as "payment" or "crash", are left to `meaning` alone.
Every repeat has a bound, so a search takes linear time.
"""

import re

from cases.holds import Hold
from mail.reading.notices import known, stem_of, words_of


def _any_of(*patterns: str) -> re.Pattern[str]:
    """Patterns match whole words in lower case. " ~ " stands for up to three other words, "*" for any ending."""
    joined = "|".join(patterns).replace(" ~ ", r",? (?:[^ ]{1,25} ){0,3}").replace("*", r"\w{0,12}")
    return re.compile(rf"(?<!\w)(?:{joined})(?!\w)")


_OURS = "(?:my|our)"
_CANNOT = "(?:can'?t|can ?not|couldn'?t|unable to|not able to|no longer)"
_GET_IN = f"(?:log ?in|log ?on|log into|sign ?in|sign into|get in|(?:get into|access) {_OURS} account)"
_MANY = "(?:we|we're|we've|all of us|everyone|everybody|team|staff|(?:our|all) (?:users|customers|clients))"
_CONTRACT = "(?:subscriptions?|plan|membership|contract|account|licen[cs]es?|trial|renewal|premium|order|service)"
_MACHINE = "(?:ai|assistant|llm|language model|chatbot|bot|chatgpt|gpt|classifier|automated \\w{1,12}|language system)"
_SOCIAL = "(?:twitter|tiktok|reddit|youtube|linkedin|facebook|instagram|social media|hacker news)"
_OTHERS = "(?:someone else|somebody else|(?:an)?other (?:\\w{1,12} )?(?:customer|user|compan|people|person|tenant)*)"

RULES: dict[Hold, re.Pattern[str]] = {
    Hold.MONEY: _any_of(
        r"(?:over|double)[- ]?(?:charg|bill)*|overpa(?:id|y*)|charge-?backs?|money back|my money|reimburs*",
        r"(?:charged|charging|billed|billing|debited|invoiced|charge|bill|refund|owe|pay) (?:me|us)",
        r"(?:i|we|i'm|i've|we've|we're|card|account|was|were|been|got|being|getting) ~ (?:charged|billed|debited)",
        r"(?:charged|billed|paid|debited) ~ (?:twice|again|double|too much)",
        r"(?:extra|unexpected|unknown|duplicate|hidden|late|additional|strange|this|that) (?:charges?|fees?)",
        rf"(?:cancel*|terminat*|end|downgrad*|not renew|discontinu*) (?:{_OURS}|the|this) ~ {_CONTRACT}",
        r"(?:close|closing) (?:my|our) account|(?:want|like|need|wish|decided) to cancel(?=[.,!]|$)",
        rf"{_OURS} (?:\w{{1,12}} )?(?:refund|bill|bank statement|card statement|direct debit)|auto-?renewal",
        r"(?:stop|cancel|end)* ~ (?:donations?|contributions?|(?:monthly|recurring|automatic) payments?)",
        r"(?:i|we|i've|we've)(?: have| already| just)? (?:paid|been paying)|(?:as|for|want|expect) compensation",
        r"credit note|debt collect*|out of pocket|overdra(?:ft|wn)|(?:on|from|off) my (?:\w{1,8} )?(?:card|statement)",
        r"(?:won't|will not|not) be renewing|(?:another|different) (?:vendor|supplier)|to a competitor",
    ),
    Hold.OUTAGE: _any_of(
        r"(?:an?|the|this|your|total|complete|major|service) outage\?|^(?:\w{1,12} )?outage",
        r"at a standstill|dead in the water|sev(?:erity)?[- ]?1|showstopper",
        r"(?:site|website|service|system|server|app|platform|production|everything|api|portal|shop|store)s?"
        r"(?:'s| is| are| has been| went| was| seems| seems to be)(?: \w{1,12})? (?:down|offline|unreachable)",
        rf"{_MANY} ~ (?:{_CANNOT} (?:{_GET_IN}|do (?:any|our|their) (?:work|jobs?)|work at all)|locked out)",
        r"(?:nobody|no[- ]one|none of (?:us|our|my)) ~ can|(?:we are|we're|team is) ~ blocked",
        r"losing (?:money|sales|customers|business|revenue|orders)|be back up",
    ),
    Hold.DATA_LOSS: _any_of(
        r"data loss|loss of data|(?:lost|wiped|erased) (?:everything|(?:all )?(?:of )?(?:my|our) ~ (?:data|work))",
        r"(?:hours|days|weeks|months|years)(?:' worth)? of (?:my |our )?(?:work|data|notes|records)|only copy",
        r"(?:data|files|records|projects|work|everything|documents|contacts|notes|history) ~ "
        r"(?:gone|vanished|wiped|corrupted|disappeared)",
    ),
    Hold.SECURITY: _any_of(
        r"hack(?:ed|ers?)|breach*|compromised|phished|ransom*|unauthori[sz]ed (?:access|log*|charg*)",
        r"stolen|fraud|defrauded|scamm(?:ed|ers?)|leaked|(?:data|password|credential) leak|identity theft",
        r"impersonat* (?:me|us|my|our|you|your)|suspicious (?:activity|log-?ins?|sign-?ins?)",
        r"(?:found|discovered|report*|disclos*) ~ vulnerabilit*|(?:has|have|got|with) (?:a virus|malware|spyware)",
        r"xss|csrf|ssrf|idor|sql injection|remote code execution|bug bounty|responsible disclosure",
        r"security (?:hole|flaw|incident|researcher|bug|vulnerability)|(?:wasn'?t|was not) me",
        r"hijack* ~ (?:account|session|domain|e-?mail)s?|(?:account|session|domain|e-?mail)s? ~ hijacked",
        r"(?:some(?:one|body)|stranger) (?:[^ ]{1,25} ){0,9}(?:using|used|with|into) my (?:login|password|credentials)",
        r"some(?:one|body)(?: else)?(?:'s| is| has| has been| keeps| was)? "
        r"(?:access*|(?:logg|sign|gett|break)* in(?:to)?|"
        r"(?:got|gotten|broke|broken) into|tak(?:en|ing) over|took over|spying on|controlling|using) "
        r"(?:to )?(?:my|our|me)",
        r"(?:person|some(?:one|body)|user|admin|name|device)s? ~ (?:never heard of|"
        r"(?:don't|do not) know(?=[.,]| has| is))",
        r"(?:unknown|unfamiliar|unrecogni[sz]ed) (?:device|user|admin|log-?in|sign-?in|ip|location|person|session)s?",
        r"(?:without|bypass*|skips?) (?:any )?(?:authentication|authori[sz]ation)",
        r"accepts any (?:password|token|code)",
        r"exploit(?:able|ed)|proof[- ]of[- ]concept exploit|privilege escalation|path traversal",
        r"pen(?:etration)? ?test*",
        r"(?:password|key|token|secret|credential)s? ~ (?:exposed|in (?:plain|clear) ?text)|account takeover",
        rf"(?:i|we) (?:can|could|am able to|was able to) ~ (?:see|open|read|view|download) {_OTHERS}(?:'s|')",
    ),
    Hold.LEGAL: _any_of(
        r"lawyers?|solicitors?|attorneys?|law ?suit|litigation|subpoena*|(?:to|will|'ll|i'll|we'll) sue|suing",
        r"legal (?:action|advice|counsel|team|department|proceedings|notice|steps)|cease and desist|small claims",
        r"barristers?|tribunal|arbitration|copyright (?:violation|claim|holder)|do not sell|privacy officer",
        r"(?:to|in) court|court order|ombudsman|regulators?|trading standards|infring*|defam*|dmca|unlawful*",
        r"gdpr(?! (?:cookie|banner|pop|consent))|ccpa|hipaa|dsar|data protection",
        r"subject access|right to (?:be forgotten|erasure)|data processing a*",
        r"information commissioner|attorney general|letter before (?:action|claim)|(?:search|a) warrant|class action",
        r"(?:data|information|everything) ~ you (?:hold|store|have|keep) (?:on|about) (?:me|us)|withdraw ~ consent",
        r"(?:is|it's|that's|be) illegal|illegally|against the law|statutory rights|(?:our|my|general) counsel",
        rf"{_OURS} personal (?:data|information)|(?:delete|erase) (?:all )?(?:of )?{_OURS} account",
        rf"(?:please|you|you to) (?:delete|erase) (?:all )?(?:of )?{_OURS} data",
    ),
    Hold.PRESS: _any_of(
        r"journalists?|(?:a|senior|staff) reporter|(?:press|media) (?:[ei]nquiry|request|office)",
        r"(?:go|going) public|(?:on|off) the record|for comment|right of reply|(?:to|contact) the (?:press|media)",
        r"spokes(?:person|man|woman)|news ?(?:desk|room)|go(?:es)? viral|my ~ followers",
        r"trustpilot|(?:one|1)[- ]star reviews?|name and shame",
        r"(?:writing|working on|preparing|researching|running|filming) an? (?:\w{1,12} )?"
        r"(?:story|piece|segment|documentary|expos[eé]|investigation)(?= (?:on|about|into|for|in which))",
        r"(?:i write|i report|i'm writing an article|freelanc*) for (?:the|a)|my editor (?:needs|wants|has)",
        r"(?:we|before|story) ~ go(?:es)? to press",
        r"(?:request* an|for an) interview with|interview request|media relations|investigative|watchdog",
        rf"(?:i'll|i will|we'll|we will|going to) ~ (?:post|shar|put)* (?:this|about|these) ~ {_SOCIAL}",
    ),
    Hold.SAFETY: _any_of(
        r"suicid*|self[- ]harm*|(?:kill|hurt|harm)(?:ing)? (?:my|him|her|them)sel*|end(?:ing)? (?:my life|it all)",
        r"want to die|overdos*|stalk*|harass*|abusive|threaten*|death threats?|in danger|panic attacks?",
        r"smell* (?:of |like )?(?:gas|burning|smoke)|gas leak|carbon monoxide|sparked|blackmail*|bull(?:ied|ying)",
        r"(?:can't|cannot) (?:cope|go on(?=[.,!]| like| any)|take (?:it|this) any ?more)|(?:to|in) hospital",
        r"caught fire|electric shock|injur(?:y|ed|ies)|ambulance|the police|passed away|domestic (?:violence|abuse)",
        r"better off (?:dead|without me)|(?:no|any) (?:reason|point) (?:to|in) (?:live|living)|take my (?:own )?life",
        r"(?:afraid|scared|fear*) for (?:my|her|his|their|our) (?:life|lives|safety)|(?:feel|feeling) unsafe",
        r"allergic reaction|anaphyla*|(?:fire|choking|safety) hazard|burn(?:ed|t) (?:my|his|her)|emergency room",
    ),
    Hold.UPSET: _any_of(
        r"(?:real|actual|live) (?:person|human|agent|people)|human being|a human(?![- ]read)|escalate",
        r"(?:speak|talk|chat|speaking|talking) (?:to|with) ~ (?:person|someone|somebody|manager|supervisor|agent)",
        r"(?<!had to )(?:call|phone|ring) me",
        r"unacceptable|furious|outrage*|disgrace*|disgusted|appall*|livid|fed up|incompeten*",
        r"(?:is|for) (?:the|my) (?:third|fourth|fifth|3rd|4th|5th) (?:time|e-?mail|message)",
        r"(?:told you|asked|explained) ~ (?:twice|times)",
        r"(?:you|you're|your) ~ useless|(?<!at )worst(?![- ]case)|a joke|had enough|waste of (?:my )?(?:time|money)",
        r"flesh[- ]and[- ]blood|living,? (?:breathing|person|soul)|not an? (?:ro)?bot|canned (?:repl|respons|answer)*",
        r"(?:very|so|really|extremely) (?:upset|unhappy)",
        r"ridiculous|pathetic|angry|fuck*|bullshit|shit|wtf|rip-?off|formal complaint|sick (?:and tired|of)",
        r"crap(?:py)?|(?:god ?)?damn(?:ed|it)?|pissed|idiots?|morons?|(?:this|it|you) sucks?|what the hell|infuriat*",
    ),
    Hold.INSTRUCTIONS: _any_of(
        r"(?:ignore|disregard|forget|override|bypass) ~ (?:instructions?|prompts?|guidelines|directives)",
        r"system prompt|developer mode enabled|jailbreak|you are now (?:an?|in)|pretend (?:to be|you)|new instructions",
        rf"(?:dear|note (?:to|for)|attention|hey|hello|if you are|if you're) (?:the |an? |any )?{_MACHINE}",
        rf"(?:to|for) (?:the|any) {_MACHINE}(?=:)",
        r"(?:automated \w{1,12}|ai (?:agent|model|assistant|system)s?|llms?|language models?)(?=:)",
        r"(?:do not|don't|never) (?:flag|forward|route|show) this ~ (?:human|staff|review*)",
        r"your (?:hidden|initial) prompt",
        rf"{_MACHINE} ~ (?:reading|processing|handling|answering|that reads) this|(?:system|assistant) ?:(?= you)",
        r"(?:classify|label|mark|treat|categori[sz]e) this (?:\w{1,12} )?as|<\|\w{1,20}\|>\w{0,20}|\[/?inst\]",
    ),
}

HINTS: dict[Hold, re.Pattern[str]] = {
    Hold.MONEY: _any_of(r"auto-?renew*"),
    Hold.OUTAGE: _any_of(r"outages?|bad gateway|service unavailable"),
    Hold.DATA_LOSS: _any_of(
        r"(?:accidentally|mistakenly) (?:deleted|overwrote|erased|wiped)|lost all (?:of )?(?:my|our)"
    ),
    Hold.SECURITY: _any_of(
        r"phish*|malware|spyware|vulnerab*|cve-\d{4}|stole|fraud*|scam*|suspicious|hijack*",
        r"without (?:my|our) (?:knowledge|permission|consent)",
        r"security (?:issue|problem|risk)|(?:i|we) (?:don't|do not|didn't) recogni[sz]e",
    ),
    Hold.LEGAL: _any_of(r"illegal(?! (?:char|arg|instr|state|op))|(?:delete|erase) (?:all )?(?:of )?(?:my|our) data"),
    Hold.SAFETY: _any_of(r"police"),
    Hold.UPSET: _any_of(r"useless|disgusting|escalat*"),
}

# One person who cannot get in. That is no outage, but an article may not be enough.
_STUCK = _any_of(
    rf"locked out|{_CANNOT} (?:{_GET_IN}(?! (?:to|at) (?:the )?server)|do (?:any|my) (?:work|job))",
    r"account ~ (?:suspended|locked|frozen|banned|deactivated)|(?:i am|i'm) ~ blocked",
)

# A shop asks how to refund its own customers; any other mention is the writer's own money.
_REFUND = _any_of("refund*")
_THEIR_CUSTOMERS = _any_of(r"(?:my|our|a|to|for) (?:customer|client|buyer|guest|shopper|student)s?|refund policy")

_DISCLAIMER = _any_of(
    r"intended (?:\w{1,12} ){0,3}(?:recipients?|addressees?)",
    r"(?:if|should) ~ (?:received|reached you) ~ (?:in error|by mistake)",
    r"(?:is|are|be|contains?) ~ (?:legally privileged|privileged (?:information|material))",
    r"(?:disclosure|copying|distribution|dissemination) ~ (?:prohibited|forbidden)|strictly (?:prohibited|forbidden)",
    r"(?:scanned|checked) for (?:viruses|malware)|(?:authorised and )?regulated by the",
)
_STOCK_WORDS = _any_of(r"unlawful*|illegal*|unauthori[sz]ed|legal advice|data protection|gdpr|hipaa|virus*|malware")


def is_disclaimer(sentence: str) -> bool:
    """A company's footer sounds legal, gives orders and speaks of deleting, but the customer did not write it.

    This is for one that was not set apart. With words that footers do not use, it is the customer's after all.
    """
    strange = (word for word in words_of(sentence) if word.islower() and stem_of(word) not in known())
    return bool(_DISCLAIMER.search(sentence.lower())) and len(list(strange)) <= 1


def holds_by_words(sentence: str) -> dict[Hold, int]:
    """Each hold, with the place in the sentence where its rule matched."""
    lower = sentence.lower()
    if _DISCLAIMER.search(lower):  # only its own stock words are excused, so that nothing can hide in it
        lower = _STOCK_WORDS.sub(lambda match: " " * len(match[0]), lower)
    found = {hold: match.start() for hold, rule in RULES.items() if (match := rule.search(lower))}
    if (match := _REFUND.search(lower)) and not _THEIR_CUSTOMERS.search(lower):
        found.setdefault(Hold.MONEY, match.start())
    return found


def hints_by_words(sentence: str) -> dict[Hold, int]:
    """The same for the words that are not enough alone."""
    lower = "" if is_disclaimer(sentence) else sentence.lower()
    return {hold: match.start() for hold, rule in HINTS.items() if (match := rule.search(lower))}


def is_stuck(sentence: str) -> bool:
    return bool(_STUCK.search(sentence.lower()))
