"""The ways English states a lasting thing. The first frame that fits a predicate decides."""

import re
from collections.abc import Sequence

from langgraph_souvenir.core.extraction.rules.english_words import CONDITION, DIET, KIN, OCCUPATION, PET, PROJECT
from langgraph_souvenir.core.extraction.rules.grammar import Clause, Frame, any_of

_BE = "be(?:en)?"
_V = "(?P<v>.+)"
_FEW = r"(?:[\w'+/-]+,? ){0,3}?"
_MODIFIERS = r"(?:(?!(?:of|to|for|with|about|in|on|at|that|who|and|from)\b)[\w'+/-]+,? ){0,4}?"
_PROPER = (
    r"(?P<v>(?:the (?=uk|us|united|netherlands|bay|philippines))?(?!(?:an?|the|my|our|his|her|home|fear|night|"
    r"nights|weekends?|school|college|work|town|hope|with|bed|front|\d)\b)[^,]+?)"
    r"(?= (?:with|as|on|in|at|for|from|near|and|to|where|when|which)\b|[,.!]|$)"
)
_HEAD_END = r"(?= (?:at|in|for|with|from|who|and|by|on|of|now|based|working|living|but|so|since)\b|[,.!;]|$)"
_LANGUAGE = any_of("english french spanish german italian portuguese dutch polish russian arabic chinese japanese")
_NUMBER = any_of(r"an? one two three four five six \d+")
_LIKING = any_of("fan lover enthusiast buff addict")
_AVERSION = any_of("aversion dislike distaste disdain hatred objection fear")
_CAR = r"(?!(?:to|my|the kids|for|from|around|a lot|a hard|a bus|a truck for|when|every|at|on|in|\d+ (?:mi|km))\b)"
_TALK = any_of(
    "think guess hope wish agree disagree see know mean appreciate bet understand believe suppose wonder feel "
    "remember forget recall promise swear admit apologi[sz]e thank say tell ask hear get assume expect doubt "
    "suspect imagine realise realize notice figure reckon mind care admire miss look sound seem want need "
    "would could should might may must shall can will let keep gotta just be been have dunno cherish owe "
    "recommend suggest give take make find try wait love like meant stand second totally"
)
_MILESTONE = any_of(
    "graduated retired married adopted bought founded launched published opened won enrolled signed_up earned "
    "started began took_up joined hired inherited rented got_(?:married|engaged|divorced|promoted|accepted|hired|"
    "laid_off|fired|into) lost_my passed_(?:my|away) died gave_birth was_(?:promoted|hired|accepted|laid_off) "
    "studied majored served"
)
_CHATTER = any_of(
    "said told asked thought felt knew meant wanted needed hoped wondered forgot noticed realised realized heard "
    "guessed figured tried ran_into clicked typed pasted attached checked mentioned loved liked enjoyed "
    "appreciated was_(?:just|wondering|thinking|hoping|trying|so|really) got_(?:an?_)?(?:error|exception|warning)"
)

_PRESENT = [
    # Health
    Frame(rf"{_BE} {_FEW}allergic to {_V}", "health", "allergy"),
    Frame(rf"have {_FEW}allerg(?:y|ies) to {_V}", "health", "allergy"),
    Frame(r"have (?:an? )?(?:(?:severe|mild|serious|bad|life-threatening) )?(?P<v>[\w -]{2,30}) allerg(?:y|ies)", "health", "allergy"),
    Frame(rf"{_BE} {_FEW}(?:intolerant|sensitive) (?:to|of) {_V}", "health", "intolerance"),
    Frame(rf"(?:{_BE}|have(?: an?)?) (?:severe |mild )?(?P<v>\w+)[ -]intoleran(?:t|ce)", "health", "intolerance"),
    Frame(rf"have {_FEW}{_AVERSION} (?:to|for|of|towards?|against) {_V}", "preference", "likes", negates=True),
    Frame(rf"(?:have|suffer from|live with|struggle with|{_BE} (?:diagnosed with|recovering from|prone to)|get) (?P<v>{_MODIFIERS}{CONDITION})", "health", "condition", "none"),
    Frame(rf"(?:suffer from|{_BE} diagnosed with) {_V}", "health", "condition"),
    Frame(rf"{_BE} (?:an? )?(?P<v>{_MODIFIERS}(?:diabetic|asthmatic|epileptic|autistic|dyslexic|co?eliac|pregnant|deaf|blind|colou?r-?blind|hard of hearing|disabled|an[ae]+mic|bipolar|immunocompromised|breastfeeding|sober|\w+phobic))", "health", "condition", "none"),
    Frame(rf"(?:use|{_BE} in|wear|need) (?P<v>(?:an? )?(?:wheelchair|hearing aids?|screen reader|cane|inhaler))", "health", "condition"),
    Frame(rf"(?:take|{_BE} (?:on|taking)) (?P<v>{_MODIFIERS}(?:medications?|meds|pills|insulin|antidepressants|blood thinners|\d+ ?mg.*|\w{{3,}}(?:formin|farin|statin|pril|olol|oxine|azole|aline|pram|cillin|sartan|dipine|oxetine)))", "health", "medication"),
    # Who and where
    Frame(rf"(?:{_BE} (?:called|named)|go by) {_V}", "identity", "name", single=True),
    Frame(r"be (?P<v>\d{1,3})(?: ?(?:years?[ -]old|yo|y/o)|(?=[,.!]| and| now|$))", "identity", "age", "none", single=True),
    Frame(rf"(?:live|reside|{_BE} (?:living|based|located|settled)) (?:in|near|outside) {_PROPER}", "home", "home", single=True),
    Frame(rf"(?:live|{_BE} living) (?P<v>(?:in|on|with|alone|near|by|at|off|abroad|close)\b.*)", "home", "dwelling", "word"),
    Frame(rf"(?:be|come) from {_PROPER}", "identity", "origin", single=True),
    Frame(rf"(?:speak|{_BE} fluent in) (?!to|with|up|for|at|about){_V}", "identity", "speaks"),
    Frame(rf"{_BE} (?:an? )?(?:strict |committed )?(?P<v>{DIET})(?! food)", "constraint", "diet", single=True),
    Frame(rf"(?:follow|{_BE} (?:on|following)|eat|keep|maintain|adhere to|stick to) (?P<v>{_FEW}(?:diet|kosher|halal|keto))", "constraint", "eats", "none"),
    Frame(rf"{_BE} (?P<v>married|single|divorced|engaged|widowed|separated)(?! in| with)", "relation", "marital status", "none", single=True),
    Frame(rf"{_BE} (?P<v>retired|unemployed|self-employed|freelance|left-handed|right-handed|gay|lesbian|bisexual|trans(?:gender)?|non-?binary|muslim|jewish|christian|catholic|hindu|buddhist|atheist|introverted|bilingual|\w+-free|{_LANGUAGE}|american|british|canadian|indian|irish|australian|swiss|belgian|brazilian|mexican|\d[\d'.,]* ?(?:cm|m|ft|feet|kg|lbs).*)", "identity", "is", "none"),
    # Work
    Frame(rf"(?:work|{_BE} (?:working|employed)) (?:\w+(?:ly|-time) )?(?:at|for|by) {_PROPER}", "work", "employer", single=True),
    Frame(rf"(?:work|{_BE} (?:working|employed)) (?:\w+(?:ly|-time) )?as (?P<v>.+?){_HEAD_END}", "work", "occupation", single=True),
    Frame(rf"{_BE} (?:an?|the) (?P<v>{_MODIFIERS}{OCCUPATION}){_HEAD_END}", "work", "occupation", single=True),
    Frame(rf"(?:{_BE} working|work) on {_V}", "project", "works on"),
    Frame(r"(?:learn|work|study|focus|think|sleep) (?:best|better|well|most)\b.+", "preference"),
    Frame(rf"(?P<v>(?:work|teach|manage|lead|study|run an?|{_BE} (?:studying|majoring|in charge of|responsible for)) .+)", "work", "does"),
    Frame(rf"{_BE} (?:building|developing|creating|designing|launching|migrating|porting|maintaining|organi[sz]ing|renovating|writing(?= (?:an?|my) {_FEW}(?:book|novel|thesis|paper|app|library|blog|screenplay|dissertation))) {_V}", "project", "works on"),
    # Tastes
    Frame(r"(?:like|love|enjoy|hate|adore) (?:how|that|what|the (?:way|idea|sound|look|fact)|to (?:hear|see|know)|hearing|seeing)\b", "", proof="never"),
    Frame(r"(?:like|love|adore) the \w+(?: \w+)?\W*$", "", proof="never"),
    Frame(rf"(?:prefer (?:not to|to (?:not|avoid))|prefer to not) {_V}", "preference", "likes", negates=True),
    Frame(rf"(?:prefer|favou?r|opt for|lean towards?|gravitate towards?|have {_FEW}(?:preference|passion|fondness|soft spot|weakness|love|affinity|interest) (?:for|in|towards?)(?<!no interest in)) {_V}", "preference", "likes"),
    Frame(rf"(?:like|love|enjoy|adore|value|prioriti[sz]e|care (?:for|about)|can (?:stand|bear|tolerate|handle|stomach|abide)|{_BE} (?:(?:big )?into|fond of|keen on|interested in|passionate about|obsessed with|crazy about|drawn to|comfortable|hooked on|fascinated (?:by|with)|an? {_FEW}{_LIKING} of)) {_V}", "preference", "likes"),
    Frame(rf"(?:hate|dislike|detest|loathe|despise|abhor|dread|oppose|object to|have (?:no|zero|little) (?:interest in|desire|patience for|tolerance for|taste for)|{_BE} (?:averse to|afraid of|scared of|terrified of|opposed to|against|uninterested in|disinterested in|uncomfortable|put off by|turned off by|bored by|wary of)) {_V}", "preference", "likes", negates=True),
    Frame(rf"{_BE} an? (?:big |huge |avid )?(?P<v>{_FEW}){_LIKING}", "preference", "likes"),
    Frame(r"find (?!out|that|myself|it (?:so |really )?\w+\W*$).+ (?:too \w+|\w+(?:ing|ful|ive|ous|able|ant|ial)|hard|difficult|dull)", "preference", proof="words"),
    Frame(rf"(?:avoid|refuse|boycott|shun|reject|steer clear of|stay away from|abstain from|refrain from|{_BE} (?:avoiding|unwilling|unable)|(?:try|need|have|want|tend|choose|aim|strive) to (?:avoid|stay away from|steer clear of|limit)|must avoid)(?: to)? {_V}", "constraint", "does", negates=True),
    Frame(r"can (?P<v>(?:eat|drink|have|swim|drive|digest|wear|afford|consume|walk|lift|travel|fly|take|use only)\b.*)", "constraint", "does", "none"),
    Frame(rf"(?:require|insist on|{_BE} (?:committed to|on an? {_FEW}budget)|have an? {_FEW}budget)(?: {_V})?", "constraint", "needs", "word"),
    # Aims
    Frame(rf"{_BE} (?:learning|training for|preparing for|saving (?:up )?(?:for|to)|practi[sc]ing) (?!that|how much|a lot|so much|to be){_V}", "goal", "pursues"),
    Frame(rf"(?:want|aim|hope|{_BE} (?:trying|aiming|hoping|determined)) to (?P<v>(?:become|lose|quit|run an?|retire|learn(?! more| about| how)|pursue|open an?|save (?:up|for)|get (?:fit|in shape)|cut (?:down|back))\b.+)", "goal", "pursues"),
    Frame(rf"(?:plan|intend|{_BE} planning) (?:to |on )?{_V}", "plan", proof="words"),
    Frame(rf"{_BE} (?:moving|relocating|getting married|expecting|flying|travell?ing|going|heading|leaving|starting|visiting|off) .*", "plan", proof="anchor"),
    # Family and belongings
    Frame(rf"have (?P<v>(?:{_NUMBER} {_MODIFIERS})?(?:{KIN}|{PET})s?(?:{_HEAD_END}| (?:named|called)).*)", "relation", "has", "none"),
    Frame(rf"have no (?P<v>(?:{KIN}|{PET}|car)s?)", "relation", "has", "none", negates=True),
    Frame(rf"(?:drive|{_BE} driving) (?=an? |the ){_CAR}{_V}", "possession", "car", single=True),
    Frame(rf"own {_V}", "possession", "has"),
    Frame(rf"have (?:an?|my|our) {_FEW}(?:meeting|appointment|interview|exam|flight|deadline|call|presentation|party|wedding|surgery|trip|test|game|show|demo)", "plan", proof="date"),
    Frame(rf"have (?:to|no|this|some|so|such|been)\b|have {_FEW}(?:question|problem|issue|error|bug|idea|feeling|doubt|request|list|file|function|table|string|array|class|script|column|variable|look|time|day|pic|picture|photo|lot|few|couple|dataframe|query|headache|cold)s?", "", proof="never"),
    Frame(rf"have {_V}", "possession", "has"),
    Frame(rf"(?:use|{_BE} using|(?:code|program|develop|write) in|rely on|deploy (?:on|to|with)|host on) {_V}", "habit", "uses"),
    Frame(rf"{_BE} (?:new to|an? {_FEW}(?:beginner|expert|novice) (?:in|at|with|to)|familiar with|experienced (?:in|with)|(?:good|bad|terrible) at) .+", "identity"),
    Frame(r"be (?:an?|the) (?:bit|little|lot|tad|one|only one|same|mess|idiot|big believer|firm believer)\b", "", proof="never"),
    Frame(rf"{_BE} (?:an?|part of|someone who|the (?:\w+ )?(?:founder|owner|head|maintainer|author) of) {_V}", "identity", "is"),
    Frame(r"been (?:thinking|feeling|trying|wondering|looking|meaning|wanting|getting|having|going through|keeping|hoping|dealing|struggling|waiting)\b", "", proof="never"),
    Frame(r"been (?P<v>\w+ing .+)", "habit", "does", "word"),
    Frame(r"been to .+", "event", proof="anchor"),
    Frame(r"be \w+ing .+", "plan", proof="date"),
    Frame(r"(?:tend to|struggle (?:with|to)|make (?:it a point|sure) to|get (?:up|\w*sick|bored|anxious|overwhelmed|distracted)|feel (?:uncomfortable|uneasy|anxious|unsafe)|take the) .*", "habit", proof="words"),
    Frame(r"(?P<v>(?:smoke|vape|drink|drive|swim|cook|run|meditate|knit|paint|cycle|ski|surf|gamble|fly)(?: any ?more| now| again)?)\W*$", "habit", "does", "none"),
    Frame(rf"(?!{_TALK}\b)(?P<v>[a-z]+ .+)", "habit", "does"),
]  # fmt: skip

# "I only want...", "I never take...": the adverb makes a habit of a verb that is otherwise just talk.
_HABITUAL = [*_PRESENT, Frame(r"(?:want|need|take|get|make|keep|look|try|give|be (?:looking|willing|open))(?: to)? (?P<v>.+)", "preference", "likes", "words")]  # fmt: skip
_NEGATED = [*_PRESENT, Frame(r"(?:want|wish|be (?:willing|open))(?: to)? (?P<v>.+)", "preference", "likes", "words")]  # fmt: skip

_PAST = [
    Frame(rf"(?:moved|relocated) (?:back |house |here )?(?:from [\w -]+ )?to {_PROPER}", "home", "home", single=True),
    Frame(rf"(?:moved (?:out of|away from)) {_PROPER}", "home", "home", single=True, negates=True),
    Frame(rf"(?:was born|grew up|was raised) (?:and raised )?(?:in|on) {_V}", "identity", "roots"),
    Frame(rf"(?:was|got) diagnosed with {_V}", "health", "condition"),
    Frame(rf"(?:(?:started|began) (?:working |work |a (?:new )?job )?|(?:got|took|landed|accepted) an? (?:new )?(?:job|position|role) )(?:at|for) {_PROPER}", "work", "employer", single=True),
    Frame(rf"(?:became|(?:got|was) promoted to|started (?:working )?as) (?P<v>{_MODIFIERS}{OCCUPATION})", "work", "occupation", single=True),
    Frame(rf"(?:went|became|turned|gone) (?:an? )?(?P<v>{DIET})", "constraint", "diet", single=True),
    Frame(r"turned (?P<v>\d\d)(?!\d)", "identity", "age", "none", single=True),
    Frame(r"got (?P<v>married|divorced|engaged)", "relation", "marital status", "none", single=True),
    Frame(rf"(?:quit|left|lost|resigned from) my job (?:at|with) {_PROPER}", "work", "employer", single=True, negates=True),
    Frame(rf"(?:quit|stopped|gave up(?: on)?|given up|resigned from)(?! by| at| to| for) (?:using |working (?:at|for) |being )?{_V}", "event", "ended", negates=True),
    Frame(rf"(?:sold|got rid of|gave away|cancell?ed|ditched) {_V}", "event", "ended", negates=True),
    Frame(rf"left {_PROPER}", "event", "ended", "anchor", negates=True),
    Frame(rf"joined {_PROPER}", "work", "joined"),
    Frame(rf"(?:switched|migrated|moved|upgraded)(?: over)? (?:{_FEW}from .+? )?to {_V}", "decision", "uses"),
    Frame(rf"(?:decided|chose|chosen|opted|settled on|agreed (?:on|to)|went with|standardi[sz]ed on) (?:to use |to go with |on |for |to |that )?{_V}", "decision", "chose", "word"),
    Frame(rf"(?:loved|liked|enjoyed|preferred) {_V} since", "preference", "likes"),
    Frame(rf"(?:lived|worked) (?:in|at|for|as) .+", "event"),
    Frame(_CHATTER, "", proof="never"),
    Frame(rf"(?:bought|adopted|got) (?P<v>(?:{_NUMBER} {_MODIFIERS}{PET}s?).*)", "relation", "has"),
    Frame(rf"{_MILESTONE}(?: .+)?", "event"),
    Frame(r"\w+ .+", "event", proof="anchor"),
]  # fmt: skip
_ALWAYS = [Frame(rf"(?:loved|liked|enjoyed|preferred) {_V}", "preference", "likes"), Frame(rf"(?:hated|disliked) {_V}", "preference", "likes", negates=True), *_PAST]  # fmt: skip
_FUTURE = [Frame(rf"(?:use|go with) {_V}", "decision", "chose", "anchor"), Frame(r"(?!(?:let|check|try|keep|send|get back|look|see|think|tell)\b)\w+ .+", "plan", proof="date")]  # fmt: skip

_ONE_OF = any_of(
    "name first_name last_name surname nickname pronouns birthday age address timezone time_zone job occupation "
    "employer major hometown budget salary blood_type (?:shoe_|dress_)?size editor ide os shell browser laptop "
    "phone car bank manager boss doctor dentist landlord wife husband partner native_language mother_tongue "
    "database db stack deadline username handle"
)
_NOT_AN_ATTRIBUTE = any_of(
    "question problem issue error bug guess point answer concern code output input result bad pleasure advice "
    "thought idea feeling heart mind day week weekend life understanding attempt request message apologies tests?"
)
_THING = [
    Frame(rf"(?:[\w-]+ )*{_NOT_AN_ATTRIBUTE}:", "", proof="never"),
    Frame(rf"(?:(?:all-time|absolute) )?(?:favou?rite|fave?|preferred|go-to) (?P<a>[\w -]*[^s]): be {_V}", "preference", "favourite", single=True),
    Frame(rf"(?:favou?rite[\w -]*|preferred[\w -]*|preference|passion|hobby|hobbies): be {_V}", "preference", "likes"),
    Frame(rf"(?:\w+ )?(?:goal|dream|aim|ambition|objective)(?: [\w ]+)?: be (?:to )?{_V}", "goal", "pursues", "words"),
    Frame(rf"(?:first |full )?name: be {_V}", "identity", "name", "none", single=True),
    Frame(rf"(?:current |new |main )?(?P<a>{_ONE_OF}): be (?!(?:not|so|too|very|down|broken|dead|slow|\w+ing|\w+ed|in|at|on(?! \w* ?\d))\b){_V}", "fact", "=", single=True),
    Frame(rf"(?P<a>(?:[\w-]+ )?{PROJECT}|project [\w-]+): (?:use|run (?:on|in)|rely on|depend on|target|support|require|deploy (?:to|on)|follow|be (?:written|built|hosted|deployed|based|running) (?:in|on|with|to|at)) {_V}", "project", "uses for"),
    Frame(rf"(?P<a>[\w -]+): be (?:called|named) {_V}", "fact", "name of"),
    Frame(r"[\w -]+: (?:be|start|end|expire|leave|begin) .+", "plan", proof="date"),
]  # fmt: skip
_NAMED = [*_THING[:-1], Frame(rf"(?P<a>[\w -]+): be (?!(?:in|at|on|from|like|to|that|about|not|\w+ing)\b){_V}", "fact", "=", single=True), _THING[-1]]  # fmt: skip
_IS_NAME = re.compile(r"\bbe (?:an? )?(?:[A-ZÀ-Ý]|[$€£]?\d)")
_BARE_NAME = re.compile(r"be (?:(?:Dr|Mr|Mrs|Ms)\.? )?[A-ZÀ-Ý][a-zà-ÿ]+(?:[ -][A-ZÀ-Ý][a-zà-ÿ]+)?(?:[,.!]|$)")
_NOT_A_NAME = r"(?!(?:sorry|fine|good|back|here|done|ready|sure|happy|glad|okay|tired|confused|lost|stuck)\b)"
_I_AM = [*(frame for frame in _PRESENT if frame.category in ("identity", "constraint", "health", "relation")), Frame(rf"be {_NOT_A_NAME}(?P<v>[^,]+)", "identity", "name", single=True)]  # fmt: skip
_ROLE = re.compile(rf"{_MODIFIERS}(?:{OCCUPATION}|{DIET})")


def for_clause(clause: Clause) -> Sequence[Frame]:
    if clause.about == "thing":
        return _NAMED if _IS_NAME.search(clause.predicate) else _THING
    if clause.tense == "past":
        return _ALWAYS if clause.habitual else _PAST
    if clause.tense == "future":
        return _FUTURE
    if _BARE_NAME.match(clause.predicate):
        return _I_AM
    return _HABITUAL if clause.habitual else _NEGATED if clause.negated else _PRESENT


def is_role(words: str) -> bool:
    return bool(_ROLE.fullmatch(words))
