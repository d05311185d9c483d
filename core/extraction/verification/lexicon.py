"""The words that verification treats specially, folded as `terms.fold` leaves them."""

from langgraph_souvenir.core.text.stopwords import ENGLISH, FRENCH


def _set(listing: str) -> frozenset[str]:
    return frozenset(listing.split())


def _groups(listing: str) -> dict[str, str]:
    return {word: group.partition("/")[0] for group in listing.split() for word in group.split("/")}


USER = _set("""
user users utilisateur utilisatrice nutzer nutzers nutzerin benutzer benutzers benutzerin usuario usuaria
utente utilizador gebruiker uzytkownik пользователь пользователя пользователю المستخدم
""")
FUNCTION_WORDS = (
    ENGLISH
    | FRENCH
    | USER
    | _set("""
der die das den dem ein eine einen einem einer ist sind hat habe haben ich mein meine sein seine ihr ihre und
mit von zu im auf fur bei als seit el los las una unos del al con por para su sus mi mis tiene tengo esta soy
lo gli di che ha ho sono suo sua mio mia per da um uma em com tem seu meu het een van zijn heeft ik mijn я в
на и с у к по из за его ее мой моя меня это есть
""")
)

# How a statement reports what was said. These add nothing that needs evidence.
FRAMING = _set("""
mention say said tell told share express state note describe discuss talk acknowledge emphasize highlight
believe think thought feel felt find found consider view see value appreciate recognize indicate suggest show
agree ask offer recent recently currently previously especially particularly specifically include like well
really often usually always various something someone thing way lot also named called name make made get got
take took give gave go goes went going use experience activity time involve participate attend engage
importance important interest sense source significant towards due despite along able yet regarding upon new
other current potential possible certain overall including seem appear reflect emphasise journey life answer
reply response conversation request assistant must one around approximately ago indique mentionne dit pense
trouve estime declare actuellement recemment souvent toujours appelle nomme doit demande question
""")

# Words that a faithful restatement may exchange for each other, and irregular forms.
SYNONYMS = _groups("""
love/like/enjoy/adore/prefer/preference/favorite/favourite/fave/fav/fan/fond/passion/passionate/fun/blast
love/aime/aimer/apprecie/prefere/preferee
live/reside/home/based/move/relocate/habite/habiter/vis/vit/demenage/emmenage
work/job/employ/employer/employee/career/profession/occupation/travaille/travail/bosse/emploi/metier
plan/intend/gonna/aim/goal/hope/want/wanna/wish/aspire/dream/upcoming/prevoit/compte/veux/veut/souhaite
child/children/kid/kiddo/enfant/youth mother/mom/mum/mama/mere/maman father/dad/papa/pere
grandmother/grandma/granny grandfather/grandpa partner/spouse wife/epouse/femme husband/hubby/mari/epoux
girlfriend/gf/copine friend/buddy/pal/mate/ami/amie/pote family/fam/famille colleague/coworker/collegue
manager/boss/chef dog/pup/puppy/doggo/pooch/chien/chiot cat/kitten/kitty/chat car/vehicle/voiture
photo/pic/picture/photograph/photography/image/shot movie/film trip/travel/visit/vacation/holiday
buy/bought/purchase/acquire/achete sell/sold/vendu start/begin/began/begun/launch/commence
finish/complete/done/wrap/termine/fini answer/reply/respond/response/reponds/repondre/reponse
happy/joy/glad/happiness excite/stoked/thrill/pumped/psyched/eager/enthusiastic/excitement/forward
grateful/thankful/thank/gratitude/bless/lucky/appreciative
support/help/assist/encourage/encouragement/supportive
hard/tough/difficult/difficulty/challenge/struggle/rough/setback
relax/calm/peace/peaceful/unwind/chill/destress
motivate/inspire/inspiration/motivation/determine/determination
admire/impress/proud/awesome/amazing/praise/compliment injury/injure/hurt die/died/death/passed/deceased
short/brief/concise/court/bref big/large/huge small/little/tiny doctor/doc/physician/medecin
allergy/allergic/allergie/allergique age/old/aged/ans study/student/etudie/etudiant win/won/victory
lose/lost/loss run/ran write/wrote/written teach/taught/teacher meet/met eat/ate drink/drank
drive/drove/driven speak/spoke/fluent/parle build/built bring/brought keep/kept leave/left
spend/spent/spending choose/chose/chosen/choice/pick/decide/decision/choisi/decide grow/grew/grown/growth
sing/sang fly/flew/flight swim/swam draw/drew/drawn break/broke/broken come/came hold/held send/sent
hear/heard ride/rode catch/caught business/biz/company/entreprise delicious/yummy/yum/tasty
exercise/workout/training congratulate/congrats/congratulations day/daily week/weekly month/monthly
marry/married/marriage/wedding create/creation/creative/creativity strong/strength own/owner/possede
""")

NUMBERS = {
    word: str(value)
    for row in (
        "two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen",
        "second third fourth fifth sixth seventh eighth ninth tenth",
        "deux trois quatre cinq six sept huit neuf dix onze douze treize quatorze quinze seize",
        "zwei drei vier funf sechs sieben acht neun zehn",
        "dos tres cuatro cinco seis siete ocho nueve diez",
        "два три четыре пять шесть семь восемь девять десять",
        "twice",
    )
    for value, word in enumerate(row.split(), 2)
} | {
    "seventeen": "17",
    "eighteen": "18",
    "nineteen": "19",
    "hundred": "100",
    "thousand": "1000",
    "dozen": "12",
}
IMPLIED_NUMBERS = _groups("1/one/a/an/first/once/un/une 2/couple/both/pair/twins")
TENS = {
    word: 10 * value
    for row in (
        "twenty thirty forty fifty sixty seventy eighty ninety",
        "vingt trente quarante cinquante soixante",
    )
    for value, word in enumerate(row.split(), 2)
}

NEGATIONS = _set("""
not no never neither nor none nobody nothing cannot without ne pas jamais aucun aucune sans ni nicht kein
keine keinen keinem nie niemals ohne nunca non senza nao niet geen nooit zonder не нет никогда без لا لم ليس
لن dislike dislikes disliked hate hates hated detest detests loathe loathes despise despises avoid avoids
avoided avoiding stop stops stopped quit quits refuse refuses refused unable lacks aversion averse deteste
detestent evite eviter arrete horreur hasse hasst odio odia
""")
# Words that may stand for a negation in the other text, though they do not demand one.
DOUBTS = _set("""
allergic allergy allergique intolerant instead rather than plutot hardly barely rarely fail failed unsure
uncertain uncomfortable unhappy unwell unsuccessful uninterested impossible regardless against former formerly
sold left free lack
""")

CLAUSE_BREAKS = _set("but because although though while so which when since and mais car parce et aber pero")

DETERMINERS = _set("a an the my our his her its their un une le la les l mon ma mes son sa ses du des")
SELF = _set("i me my we our us je j moi nous")
RELATIVES = _set("""
mother mom mum father dad parents sister brother son daughter wife husband partner girlfriend boyfriend friend
colleague coworker boss manager neighbour neighbor cousin aunt uncle niece nephew grandmother grandma
grandfather grandpa roommate kid kids children child dog cat mere pere soeur frere fils fille femme mari
copain copine ami amie collegue voisin voisine cousine tante oncle chien chat
""")
