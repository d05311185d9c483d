"""The ways French states a lasting thing. The first frame that fits a predicate decides."""

import re
from collections.abc import Sequence

from langgraph_souvenir.core.extraction.rules.french_words import CONDITION, DIET, KIN, OCCUPATION, PROJECT
from langgraph_souvenir.core.extraction.rules.grammar import Clause, Frame, any_of

_V = "(?P<v>.+)"
_TO = "(?:a|au|aux) "
_OF = "(?:de |d'|du |des )"
_IN = "(?:a|au|aux|en|sur|pres de) "
_PROPER = (
    r"(?P<v>(?!(?:une?|la|le|les|mon|ma|mes|moi|nous|des|dans|avec|chez|seule?|cote|pied|ville|colocation|"
    r"appartement|maison|\d\w*)\b|l')[^,]+?)(?= (?:avec|comme|en|dans|pour|depuis|et|a|le)\b|[,.!]|$)"
)
_JOB = rf"(?:une? )?(?P<v>(?:\w+ )?{OCCUPATION}\b.*?)(?= (?:chez|a|au|dans|pour|depuis|et)\b|[,.!]|$)"
_NUMBER = any_of(r"une? deux trois quatre cinq six \d+")
_TALK = any_of(
    "pense crois espere souhaite sais sait vois voit comprends comprend suppose imagine trouve dis dit demande veux "
    "veut peux peut dois doit cherche essaie essaye remercie rappelle souviens sens excuse arrive attends reviens "
    "viens note confirme avoue doute regarde continue commence obtiens recois rencontre tente be have go me"
)
_LIKE = any_of("aime adore apprecie kiffe prefere privilegie supporte raffole")

_PRESENT = [
    Frame(rf"(?:be allergique|have une (?:\w+ )?allergie(?: \w+)?) {_TO}{_V}", "health", "allergy"),
    Frame(rf"(?:be intolerante?|have une intolerance) {_TO}{_V}", "health", "intolerance"),
    Frame(r"be (?P<v>(?:diabetique|asthmatique|epileptique|autiste|dyslexique|c(?:oe|œ)liaque|enceinte|sourde?|aveugle|daltonien(?:ne)?|malentendante?|malvoyante?|bipolaire|handicapee?|en fauteuil))", "health", "condition", "none"),
    Frame(rf"(?:have|fai[st]) (?:de l'|de la |du |des |une? |le )(?P<v>{CONDITION}.*)", "health", "condition", "none"),
    Frame(rf"(?:souffre|be atteinte?) {_OF}{_V}", "health", "condition"),
    Frame(r"(?:prends?|be sous) (?P<v>.*(?:medicaments?|traitement|insuline|antidepresseurs?|anticoagulants?|\d+ ?mg|formine|thyrox).*)", "health", "medication"),
    Frame(rf"me (?:appelle|appele|nomme|prenomme) {_V}", "identity", "name", single=True),
    Frame(r"have (?P<v>\d{1,3}) ans(?! d)", "identity", "age", "none", single=True),
    Frame(rf"(?:habite|vi[st]|vive|reside|be (?:basee?|installee?)) {_IN}{_PROPER}", "home", "home", single=True),
    Frame(rf"habite (?!{_IN}){_PROPER}", "home", "home", single=True),
    Frame(rf"(?:habite|vi[st]|vive) {_V}", "home", "dwelling"),
    Frame(rf"(?:vien[st]|be originaire) {_OF}{_PROPER}", "identity", "origin", single=True),
    Frame(rf"parle (?!{_OF}|{_TO}|avec){_V}", "identity", "speaks"),
    Frame(rf"be (?P<v>{DIET})", "constraint", "diet", single=True),
    Frame(r"(?:be|fai[st]|mange) (?P<v>(?:un |au )?regime.*|halal|casher|sans .+)", "constraint", "eats"),
    Frame(r"be (?P<v>mariee?|celibataire|divorcee?|pacsee?|fiancee?|veu(?:f|ve))", "relation", "marital status", "none", single=True),
    Frame(r"be (?P<v>retraitee?|a la retraite|au chomage|freelance|independante?|gauchere?|musulmane?|jui(?:f|ve)|catholique|athee|francaise?|belge|suisse|canadien(?:ne)?|quebecoise?|bilingue|(?:papa|maman|pere|mere) .+|debutante?.*|nul(?:le)? en .+)", "identity", "is", "none"),
    Frame(rf"(?:travaille|bosse|be (?:employee?|salariee?)) (?:chez|pour) {_PROPER}", "work", "employer", single=True),
    Frame(rf"(?:travaille|bosse) (?:comme |en tant qu[e'] ?){_V}", "work", "occupation", single=True),
    Frame(rf"be {_JOB}", "work", "occupation", single=True),
    Frame(rf"(?:(?:travaille|bosse) sur|developpe|construi[st]|cree|be en train d[e'] ?(?:developper|construire|creer|migrer|renover)) {_V}", "project", "works on"),
    Frame(r"(?P<v>(?:travaille|bosse|enseigne|dirige|gere|etudie) .+)", "work", "does"),
    Frame(rf"{_LIKE} (?:que|qu'|comment|l'idee|la facon|ce qu)", "", proof="never"),
    Frame(rf"prefere (?:ne pas|eviter) {_V}", "preference", "likes", negates=True),
    Frame(rf"(?:{_LIKE} |be (?:fan|passionnee?|amat(?:eur|rice)) (?:{_OF}|par )|me interesse {_TO}|have (?:une preference|un faible) pour ){_V}", "preference", "likes"),
    Frame(rf"(?:deteste |hai[st] |have (?:horreur|peur|la phobie) {_OF}){_V}", "preference", "likes", negates=True),
    Frame(rf"(?:evite|refuse|boycotte|doi[st] eviter) {_V}", "constraint", "does", negates=True),
    Frame(r"peu[xt] (?P<v>(?:manger|boire|conduire|nager|porter|prendre|marcher|courir)\b.*)", "constraint", "does", "none"),
    Frame(r"have un budget .+", "constraint"),
    Frame(rf"(?:apprends?|me (?:entraine|prepare|forme) (?:pour|a|au)|prepare (?=(?:un|le) (?:marathon|concours|examen|diplome))|economise pour|(?:veux|compte|essaie d[e']) ?(?=devenir|apprendre|perdre|arreter|courir)) ?{_V}", "goal", "pursues"),
    Frame(rf"(?:compte|prevoi[st]|have (?:prevu|l'intention)) {_V}", "plan", proof="words"),
    Frame(r"(?:demenage|par[st]|me marie|commence|go|have (?:une? |mon |ma )?(?:rendez-vous|rdv|entretien|examen|reunion|vol)|be en (?:vacances|conges?)|passe|rentre)\b.*", "plan", proof="date"),
    Frame(rf"have (?P<v>(?:{_NUMBER} |{_OF})(?:\w+ )?{KIN}s?\b.*)", "relation", "has", "none"),
    Frame(rf"(?:condui[st] (?=une? )|roule en ){_V}", "possession", "car", single=True),
    Frame(r"have (?:\w+ ){1,2}(?:question|probleme|souci|erreur|bug|idee|doute|fichier|fonction|liste|tableau|message|rhume|peu)s?", "", proof="never"),
    Frame(rf"(?:possede |have (?={_NUMBER} |{_OF})){_V}", "possession", "has"),
    Frame(rf"(?:utilise|(?:code|programme) en|me ser[st] de|be sous|deploie sur) {_V}", "habit", "uses"),
    Frame(r"(?P<v>fume|boi[st]|condui[st]|cour[st]|nage|cuisine|vapote)\W*$", "habit", "does", "none"),
    Frame(r"(?P<v>(?:me (?:leve|couche|reveille|deplace) .+|go .*\b(?:tous les|toutes les|chaque|en velo|a velo|a pied)\b.*))", "habit", "does"),
    Frame(rf"(?!{_TALK}\b)(?P<v>[a-z]+ .+)", "habit", "does"),
]  # fmt: skip

_PAST = [
    Frame(rf"(?:demenage|emmenage|installee?s?) (?:de \w+ )?{_IN}{_PROPER}", "home", "home", single=True),
    Frame(rf"(?:nee?|grandi) (?:{_IN}|le ){_V}", "identity", "roots"),
    Frame(rf"(?:commence|ete embauchee?|entree?|trouve un (?:poste|travail)) chez {_PROPER}", "work", "employer", single=True),
    Frame(rf"devenue? (?P<v>{DIET})", "constraint", "diet", single=True),
    Frame(rf"devenue? {_JOB}", "work", "occupation", single=True),
    Frame(rf"(?:quitte|vendu|revendu|arrete|resilie|abandonne|demissionne) (?:d'utiliser |de chez )?{_V}", "event", "ended", negates=True),
    Frame(rf"rejoint {_PROPER}", "work", "joined"),
    Frame(rf"(?:passee?s?|migre|bascule) (?:d[e'].+? )?(?:a|au|sur|sous|vers) {_V}", "decision", "uses"),
    Frame(rf"(?:decide|choisi|opte pour|retenu) (?:d'utiliser )?{_V}", "decision", "chose"),
    Frame(r"(?:dit|demande|pense|compris|oublie|essaye|teste|remarque|vu que|trompee?|eu une erreur)", "", proof="never"),
    Frame(rf"(?:adopte|achete) (?P<v>{_NUMBER} {KIN}\b.*)", "relation", "has"),
    Frame(r"(?:achete|adopte|obtenu|fonde|gagne|commence|inscrite?|mariee?s?|etudie|vecu|travaille|accouche|ouvert|publie|perdu m\w+)(?: .+)?", "event"),
    Frame(r"\w+ .+", "event", proof="anchor"),
]  # fmt: skip
_FUTURE = [Frame(rf"(?:utiliser|partir sur) {_V}", "decision", "chose", "anchor"), Frame(r"(?!(?:essayer|voir|regarder|tester)\b)\w+ .+", "plan", proof="date")]  # fmt: skip

_ONE_OF = any_of(
    "nom prenom surnom anniversaire adresse fuseau_horaire metier employeur budget salaire pointure editeur ide os "
    "shell navigateur ordinateur ordi telephone voiture banque responsable medecin dentiste base(?:_de_donnees)? stack"
)
_THING = [
    Frame(r"(?:question|probleme|souci|erreur|bug|code|idee|avis|reponse|resultat|message|tests?)\b", "", proof="never"),
    Frame(rf"(?P<a>[\w -]+) (?:preferee?|favorite?): be {_V}", "preference", "favourite", single=True),
    Frame(rf"(?:[\w -]+ prefere?es|passion|hobby): be {_V}", "preference", "likes"),
    Frame(rf"(?:objectif|but|reve)[\w ]*: be {_V}", "goal", "pursues"),
    Frame(rf"(?:nom|prenom): be {_V}", "identity", "name", "none", single=True),
    Frame(rf"(?P<a>{_ONE_OF}): (?:be|me appelle) (?!en |\w+ee?\W*$|lente?|morte?){_V}", "fact", "=", single=True),
    Frame(rf"(?P<a>{PROJECT}(?: [\w-]+)?): (?:utilise|tourne (?:sur|sous|en)|be (?:(?:ecrite?|hebergee?|deployee?|codee?) \w+|en(?! panne| retard)|sous|sur)) {_V}", "project", "uses for"),
    Frame(rf"(?P<a>[\w -]+): me appelle {_V}", "fact", "name of"),
    Frame(r"[\w -]+: (?:be|commence|expire|have lieu) .+", "plan", proof="date"),
]  # fmt: skip
_NAMED = [*_THING, Frame(rf"(?P<a>[\w -]+): be {_V}", "fact", "=", single=True)]
_CALLED = [Frame(r"be (?P<v>[^,]+)", "identity", "name", single=True)]
_IS_NAME = re.compile(r"\bbe (?:une? )?[A-ZÀ-Ý]")
_BARE_NAME = re.compile(r"be [A-ZÀ-Ý][a-zà-ÿ]+(?:[ -][A-ZÀ-Ý][a-zà-ÿ]+)?(?:[,.!]|$)")


def for_clause(clause: Clause) -> Sequence[Frame]:
    if clause.about == "thing":
        return _NAMED if _IS_NAME.search(clause.predicate) else _THING
    if clause.tense != "present":
        return _PAST if clause.tense == "past" else _FUTURE
    return [*_PRESENT[:-1], *_CALLED] if _BARE_NAME.match(clause.predicate) else _PRESENT
