"""The ways English tells of likes, dislikes, constraints and aims."""

from langgraph_souvenir.core.extraction.rules.english.words import (
    BE,
    FEW,
)
from langgraph_souvenir.core.extraction.rules.grammar import Frame, any_of, chatter

_FAN = any_of("fan lover enthusiast buff addict")
_LIKES = any_of(rf"""
    like love enjoy adore value prioriti[sz]e prefer favou?r opt_for (?:lean|gravitate)_towards?
    care_(?:for|about) can_(?:stand|bear|tolerate|handle|stomach|abide)
    {BE}_(?:(?:big_)?into|fond_of|keen_on|interested_in|(?:passionate|crazy)_about|obsessed_with|drawn_to)
    {BE}_(?:comfortable|hooked_on|partial_to|fascinated_(?:by|with)|(?:much_of_)?an?_(?:\w+_){{0,2}}{_FAN}_of)
""")
_DISLIKES = any_of(f"""
    hate dislike detest loathe despise abhor dread oppose object_to prefer_(?:not_to|to_not|to_avoid)
    have_(?:absolutely_)?(?:no|zero|little)_(?:interest_in|desire|(?:patience|tolerance|taste)_for)
    {BE}_(?:(?:averse|opposed)_to|(?:afraid|scared|terrified|wary)_of|against|(?:un|dis)interested_in)
    {BE}_(?:uncomfortable|(?:put_off|turned_off|bored|annoyed|bothered)_by)
""")
_AVERSION = (
    "(?:aversion|dislike|distaste|disdain|hatred|objection|fear|phobia) (?:to|for|of|towards?|against)"
)
_FONDNESS = "(?:preference|passion|fondness|soft spot|weakness|love|affinity|interest) (?:for|in|towards?)"
_AVOIDS = "(?:avoid|stay away from|steer clear of)"
_IN_GENERAL = (
    r"(?:outdoors|ocean|sea|beach|mountains|countryside|gym|rain|snow|theat(?:er|re)|\w+ of (?!th|it))"
)
TASTES = [
    chatter(
        "(?:like|love|enjoy|adore) (?:how|that|what|i|we|the (?:way|idea|sound|look|fact|feeling|thought)"
        "|hearing|seeing)"
    ),
    chatter(
        r"(?:like|love|hate) to (?:hear|see|know|ask|say|bother|admit)"
        r"|(?:like|love|hate)(?: it)? when (?:that|this)"
    ),
    chatter("prefer to (?:wait|say|know|ask|see|think|leave it|keep it)"),
    chatter(r"(?:like|love|prefer) (?:option|version|number|choice|variant|draft) \w{1,2}|be against the"),
    # "I love the colours" is about what is being shown.
    Frame(
        "preference",
        "likes",
        "(?:like|love|adore|enjoy)(?: all)?",
        rf"the (?!{_IN_GENERAL}|colou?r \w+\W*$).+",
        "anchor",
    ),
    Frame("preference", "likes", f"{_DISLIKES}|have {FEW}{_AVERSION}", negates=True),
    Frame("preference", "likes", f"{_LIKES}|have {FEW}{_FONDNESS}"),
    Frame(
        "preference", "likes", f"{BE} an?(?: big| huge| avid| total)?", rf"(?P<v>[\w-]+(?: [\w-]+)?) {_FAN}"
    ),
    Frame("preference", "likes", "believe in", "(?!my|you).+", "words"),
    Frame(
        "preference",
        "",
        "find",
        r"(?!out|that|myself|it (?:help|use|import|reward|amaz|inspir)).+ (?:too|hard"
        r"|\w+(?:ing|ful|ive|ous|able|ant|ial|ult))\b.*",
        "words",
    ),
    Frame(
        "constraint",
        "does",
        f"(?:{_AVOIDS}|refuse|boycott|shun|reject|(?:abstain|refrain) from"
        f"|{BE} (?:avoiding|unwilling)|(?:try|need|have|want|tend|choose|aim|strive) to (?:{_AVOIDS}|limit)"
        f"|must {_AVOIDS})(?: to)?",
        negates=True,
    ),
    Frame("constraint", "does", "can", r"(?:eat|drink|swim|drive|digest)\b.*", "none"),
    Frame(
        "constraint",
        "uses",
        "be (?:stuck|pinned) (?:on|to|with)",
        r"(?!step|question|page|line|level|part)[\w.]+ \d.*",
    ),
    Frame(
        "constraint",
        "",
        "be (?:free|available)|have to",
        r".*\b(?:every \w+|on \w+days|weekends|evenings)\b.*",
    ),
    Frame("decision", "chose", "be going with", r".+ for .+", "anchor"),
    Frame("constraint", "needs", f"require|insist on|{BE} committed to"),
    Frame("constraint", "", f"{BE} on|have", f"an? {FEW}budget.*"),
]

_AIM = any_of("""
    become lose quit run_an? retire learn(?!_more|_about|_how) pursue save_(?:up|for) get_(?:fit|in_shape)
    cut_(?:down|back|out) (?:eat|drink|sleep|read|exercise|spend)_(?:less|more|fewer|better|healthier) gain
""")
_UNDERTAKING = "start|open|buy|sell|move|adopt|launch|build|study|apply|migrate|switch|marry|renovate"
_APPOINTMENT = any_of("""
    meeting appointment interview exam flight deadline call presentation party wedding surgery trip test game
    show demo tournament race concert class date
""")
AIMS = [
    Frame(
        "goal",
        "pursues",
        f"{BE} (?:learning|(?:training|preparing|saving(?: up)?) (?:for|to)|practi[sc]ing)",
        "(?!that|how much|a lot|so much|to be).+",
    ),
    Frame(
        "goal",
        "pursues",
        "would like to",
        r"(?:learn|become) (?!more|about|how|the|what|why).+ (?:this|next) year.*",
    ),
    Frame("goal", "pursues", f"(?:want|aim|{BE} (?:trying|aiming|determined)) to", rf"{_AIM}\b.+"),
    Frame("plan", "", f"(?:plan|intend|{BE} planning) (?:to|on)", rf"(?:{_AIM}|{_UNDERTAKING})\b.+"),
    Frame("plan", "", f"plan|intend|{BE} planning", "(?!to (?:return|come back|leave) ).+", "anchor"),
    Frame("plan", "", BE, r"(?:moving|relocating|emigrating|off) to .+", "anchor"),
    Frame("plan", "", "start|begin|turn|leave|arrive|graduate|move|retire|come", proof="date"),
    Frame("plan", "", "have", f"(?:an?|my|our) {FEW}{_APPOINTMENT}s?\\b.*", "date"),
]
