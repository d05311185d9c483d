"""The ways French states a lasting thing. The first frame that fits a predicate decides."""

import re
from collections.abc import Sequence

from langgraph_souvenir.core.extraction.rules.french.words import CONDITION, DIET, KIN, OCCUPATION, PROJECT
from langgraph_souvenir.core.extraction.rules.grammar import Clause, Frame, any_of, chatter

_TO = "(?:a|au|aux)"
_OF = "(?:de|d'|du|des)"
_IN = "(?:a|au|aux|en|sur|pres de)"
_NUMBER = any_of(r"une? deux trois quatre cinq six \d+")
_PROPER = (
    r"(?!(?:une?|la|le|les|mon|ma|mes|moi|nous|des|dans|avec|chez|seule?|cote|pied|ville|colocation"
    r"|appartement"
    r"|maison|a|au|en|pres|loin|\d\w*)\b|l')[^,]+?(?= (?:avec|comme|en|dans|pour|depuis|et|a|le)\b|[,.!]|$)"
)
_JOB = rf"(?:une? )?(?:\w+ )?{OCCUPATION}\b.*?(?= (?:chez|a|au|dans|pour|depuis|et)\b|[,.!]|$)"
_AILING = any_of("""
    diabetique asthmatique epileptique autiste dyslexique c(?:oe|œ)liaque enceinte sourde? aveugle bipolaire
    daltonien(?:ne)? malentendante? malvoyante? handicapee? en_fauteuil
""")
_DRUG = r".*(?:medicaments?|traitement|insuline|antidepresseurs?|anticoagulants?|\d+ ?mg|formine|thyrox).*"
_TRAIT = any_of("""
    retraitee? a_la_retraite au_chomage freelance independante? gauchere? musulmane? jui(?:f|ve) catholique
    athee francaise? belge suisse canadien(?:ne)? quebecoise? bilingue (?:papa|maman|pere|mere)_.+
    proprietaire_d.+ debutante?.*
    nul(?:le)?_en_.+
    a_mon_compte en_(?:reconversion|alternance|these|conge_(?:parental|maternite))
""")
_LIKES = any_of("aime adore apprecie kiffe prefere privilegie supporte raffole")
_APPOINTMENT = "have (?:une? |mon |ma )?(?:rendez-vous|rdv|entretien|examen|reunion|vol)"
_AT_HAND = (
    "question|probleme|souci|erreur|bug|idee|doute|fichier|fonction|liste|tableau|message|rhume|peu|script"
    "|tableaux"
)
_ACTIVITY = "mange|boi[st]|fume|joue|fai[st] (?:du|de)|pratique|porte|cour[st]|voyage|consomme|collectionne"
_TRANSPORT = "velo|a pied|en (?:tram|bus|metro|train)"
_TALK = any_of("""
    pense crois espere souhaite sais sait vois voit comprends comprend suppose imagine trouve dis dit demande
    veux veut peux peut dois doit cherche essaie essaye remercie rappelle souviens sens excuse arrive attends
    reviens viens note confirme avoue doute regarde continue commence obtiens recois rencontre tente clique
    lance reve be have go me
""")

_SELF = [
    Frame("health", "allergy", rf"(?:be allergique|have une (?:\w+ )?allergie(?: \w+)?) {_TO}"),
    Frame("health", "intolerance", f"(?:be intolerante?|have une intolerance) {_TO}"),
    Frame("health", "condition", "be", _AILING),
    Frame(
        "health",
        "condition",
        "(?:have|fai[st]) (?:de l'|de la|du|des|une?|le|la|de|d')",
        f"{CONDITION}.*",
        "none",
    ),
    Frame("health", "condition", f"(?:souffre|be atteinte?) {_OF}"),
    Frame("health", "medication", "prends?|be sous", _DRUG),
    Frame("identity", "name", "me (?:appelle|appele|nomme|prenomme)", single=True),
    Frame("identity", "age", "have", r"\d{1,3}(?= ans(?! d))", single=True),
    Frame(
        "home",
        "home",
        "(?:habite|vi[st]|vive|reside|be (?:basee?|installee?)) (?:a|au|aux|en|sur)|habite",
        _PROPER,
        single=True,
    ),
    Frame("home", "dwelling", "habite|vi[st]|vive"),
    Frame(
        "identity",
        "origin",
        f"(?:vien[st]|be originaire) {_OF}",
        rf"(?!\w+(?:er|ir|re) ){_PROPER}",
        single=True,
    ),
    Frame("identity", "speaks", "parle", rf"(?!(?:{_OF}|{_TO}|avec)\b).+"),
    Frame("constraint", "diet", "be", DIET, single=True),
    Frame("constraint", "eats", "be|fai[st]|mange", "(?:un |au )?regime.*|halal|casher|sans .+"),
    Frame(
        "relation",
        "marital status",
        "be",
        "mariee?|celibataire|divorcee?|pacsee?|fiancee?|veuf|veuve",
        single=True,
    ),
    Frame("identity", "is", "be", _TRAIT),
    Frame("work", "", "be en", r"(?:cp|ce[12]|cm[12]|[3-6]e(?:me)?|terminale|maternelle|master|licence)\b.*"),
]
_PRESENT = [
    *_SELF,
    Frame(
        "work",
        "employer",
        "(?:travaille|bosse|be (?:employee?|salariee?)) (?:chez|pour)",
        _PROPER,
        single=True,
    ),
    Frame("work", "occupation", "(?:travaille|bosse) (?:comme|en tant qu[e'])", single=True),
    Frame("work", "occupation", "be", _JOB, single=True),
    Frame(
        "project",
        "works on",
        "(?:travaille|bosse) sur|developpe|construi[st]"
        "|be en train d[e'] ?(?:developper|construire|creer|migrer|renover)",
    ),
    Frame("work", "does", "", "(?:travaille|bosse|enseigne|dirige|gere|etudie) .+|be en teletravail.*"),
    chatter(
        f"{_LIKES} (?:que|qu|comment|l'idee|la facon|ce que?|l[ea] (?:premiere?|deuxieme|seconde?|derniere?))"
    ),
    Frame(
        "preference",
        "likes",
        f"prefere (?:ne pas|eviter)|deteste|hai[st]|have (?:horreur|peur|la phobie) {_OF}",
        negates=True,
    ),
    Frame(
        "preference",
        "likes",
        f"{_LIKES}|be (?:fan|passionnee?|amat(?:eur|rice)) (?:{_OF}|par)|me interesse {_TO}"
        "|have (?:une preference|un faible) pour",
    ),
    Frame("constraint", "does", "evite|refuse|boycotte|doi[st] eviter", negates=True),
    Frame(
        "constraint",
        "does",
        "peu[xt]",
        r"(?:manger|boire|conduire|nager|porter|marcher|courir|travailler l\w+)\b.*",
        "none",
    ),
    Frame("possession", "has", "have le", "permis"),
    Frame("decision", "chose", "par[st] sur", r".+ pour .+", "anchor"),
    Frame("constraint", "", "have", "un budget .+"),
    Frame("goal", "pursues", "apprends?|me (?:entraine|prepare|forme) (?:pour|a|au)|economise pour"),
    Frame("goal", "pursues", "veux|compte|essaie d[e']", "(?:devenir|apprendre|perdre|arreter|courir) .+"),
    Frame("goal", "pursues", "prepare", "(?:un|le|mon) (?:marathon|concours|examen|diplome|permis).*"),
    Frame("plan", "", "compte|prevoi[st]|have (?:prevu|l'intention)", proof="words"),
    Frame(
        "habit",
        "does",
        "",
        rf"(?:me (?:leve|couche|deplace)|go(?=.*\b(?:tous les|chaque|{_TRANSPORT})\b)) .+",
    ),
    Frame(
        "plan",
        "",
        "",
        rf"(?:demenage|par[st]|me marie|commence|go|{_APPOINTMENT}|be en vacances|passe) .+",
        "date",
    ),
    Frame("relation", "has", "have", rf"(?:{_NUMBER} |{_OF} ?)(?:\w+ )?{KIN}s?\b.*", "none"),
    Frame(
        "relation", "has", "have", rf"{_NUMBER} (?:golden|labrador|berger|caniche|beagle|bouledogue|husky).*"
    ),
    Frame("possession", "car", "condui[st](?= une? )|roule en", single=True),
    chatter(rf"have (?:[\w']+ ){{1,2}}(?:{_AT_HAND})s?"),
    Frame("possession", "has", f"possede|have(?= {_NUMBER} | {_OF})"),
    Frame("habit", "uses", "utilise|(?:code|programme) en|me ser[st] de|be sous|deploie sur"),
    Frame("habit", "does", "", r"(?:fume|boi[st]|condui[st]|cour[st]|nage|cuisine|vapote)(?=\W*$)", "none"),
    chatter(r"prends? l[ea] (?:premiere?|deuxieme|seconde?|troisieme|derniere?)"),
    Frame("habit", "does", "", rf"(?:{_ACTIVITY})\b.+"),
    Frame("habit", "does", "", rf"(?!{_TALK}\b)[a-z]+ .+", "routine"),
]

_MILESTONE = (
    "achete|adopte|obtenu|fonde|gagne|commence|inscrite?|etudie|vecu|travaille|publie|perdu m[oae][ns]?"
)
_PASTIME = any_of("""
    cafe alcool sport tabac cigarette viande sucre judo karate foot tennis yoga piano guitare danse natation
    course boxe velo escalade
""")
_PAST = [
    Frame("home", "home", rf"(?:demenage|emmenage|installee?s?)(?: de \w+)? {_IN}", _PROPER, single=True),
    Frame("identity", "roots", f"(?:nee?|grandi) (?:{_IN}|le)"),
    Frame(
        "work",
        "employer",
        "(?:commence|ete embauchee?|entree?|trouve un (?:poste|travail)) chez",
        _PROPER,
        single=True,
    ),
    Frame(
        "work", "employer", "ete (?:licenciee?|viree?) (?:de chez|de|par)", _PROPER, single=True, negates=True
    ),
    Frame("work", "ended", "pris ma", "retraite", "none", negates=True),
    Frame("work", "ended", "ete|perdu mon", "licenciee?|travail|emploi|boulot|poste", "none", negates=True),
    Frame("health", "ended", "", "accouche", "none", negates=True),
    Frame("relation", "marital status", "", "divorce", "none", single=True),
    Frame("habit", "does", "(?:recommence|remise?) a", r"(?:fumer|boire|manger|courir|jouer)\b.*", "none"),
    Frame("constraint", "diet", "devenue?", DIET, single=True),
    Frame("work", "occupation", "devenue?", _JOB, single=True),
    Frame(
        "event",
        "ended",
        "quitte|arrete",
        f"(?:l[ea] |l')(?!{_PASTIME}).+",
        "anchor",
        negates=True,
    ),
    Frame(
        "event",
        "ended",
        "(?:quitte|vendu|revendu|arrete|resilie|abandonne|demissionne)(?: d'utiliser| de chez)?",
        negates=True,
    ),
    Frame("work", "joined", "rejoint", _PROPER),
    Frame(
        "decision",
        "uses",
        "(?:passee?s?|migre|bascule)(?: d[e'].+?)? (?:a|au|sur|sous|vers)",
        "(?!l[ea] |l'|autre).+",
    ),
    Frame("decision", "chose", "(?:decide|choisi|opte pour|retenu)(?: d'utiliser)?"),
    chatter(
        "dit|demande|pense|compris|oublie|essaye|teste|remarque|vu que|trompee?|eu une erreur|(?:re)?lance"
        "|installe|modifie|ajoute|supprime|redemarre|mis a jour|clique"
    ),
    Frame("relation", "has", "adopte|achete", rf"{_NUMBER} {KIN}\b.*"),
    Frame("event", "", "", "mariee?s?", "none"),
    Frame("event", "", _MILESTONE),
    Frame("event", "", "visite|rencontre|lu|vu|fini|termine|allee?s?", proof="anchor"),
    Frame("event", "", r"\w+", proof="date"),
]
_FUTURE = [
    chatter("essayer|voir|regarder|tester|.* si"),
    Frame("decision", "chose", "utiliser|partir sur", proof="anchor"),
    Frame("plan", "", r"\w+", proof="date"),
]

# Their values need no capital to be names, unlike in "ma voiture est rouge".
_ONE_OF = any_of("""
    surnom anniversaire adresse fuseau_horaire metier budget salaire pointure editeur ide os shell
""")
_BUILT_ON = (
    r"utilise|tourne (?:sur|sous|en)|be (?:(?:ecrit|heberge|deploye|code)e? \w+|en(?! panne| retard)|sous"
    r"|sur)"
)
_THINGS = [
    chatter("question|probleme|souci|erreur|bug|code|idee|avis|reponse|resultat|message|tests?"),
    Frame("preference", "favourite", r"(?P<a>[\w -]+) (?:preferee?|favorite?): be", single=True),
    Frame("preference", "likes", r"(?:[\w -]+ prefere?es|passion|hobby): be"),
    Frame("goal", "pursues", r"(?:objectif|but|reve)[\w ]*: be"),
    Frame("identity", "name", "(?:nom|prenom): be", proof="none", single=True),
    Frame(
        "fact",
        "=",
        f"(?:nouve(?:au|l|lle) )?(?P<a>{_ONE_OF}): (?:be|me appelle)",
        r"(?!en |\w+ee?\W*$|lent|mort|trop|tres|nul).+",
        single=True,
    ),
    Frame("project", "uses for", rf"(?P<a>{PROJECT}(?: [\w-]+)?): (?:{_BUILT_ON})"),
    Frame("fact", "=", "(?P<a>medecin|dentiste|responsable): me appelle", single=True),
    Frame("fact", "name of", r"(?P<a>[\w -]+): me appelle"),
    Frame("plan", "", r"[\w -]+: (?:be|commence|expire|have lieu)", proof="date"),
]
_NAMED_THINGS = [*_THINGS[:-1], Frame("fact", "=", r"(?:nouve(?:au|l|lle) )?(?P<a>[\w -]+): be", single=True)]
_NAMING = [
    *_SELF,
    Frame("identity", "is", "be", r"\w{3,}(?:ais|ois|ien|ain|and|ol)(?:e|ne)?"),
    Frame("identity", "name", "be", "[^,]+", single=True),
]
_OF_OTHERS = [Frame("event", "died", "be", r"(?:morte?|decedee?)(?! d[e'])", "none", negates=True), *_PRESENT]
_IS_NAME = re.compile(r": be (?:(?:une? |l[ea] )?(?:[A-ZÀ-Ý]|i[A-Z]|docteur)|\d)")
_BARE_NAME = re.compile(r"be [A-ZÀ-Ý][a-zà-ÿ]+(?:[ -][A-ZÀ-Ý][a-zà-ÿ]+)?(?:[,.!]|$)")


def frames_for(clause: Clause) -> Sequence[Frame]:
    if clause.about == "thing":
        return _NAMED_THINGS if _IS_NAME.search(clause.predicate) else _THINGS
    if clause.tense != "present":
        return _PAST if clause.tense == "past" else _FUTURE
    if _BARE_NAME.match(clause.predicate):
        return _NAMING
    return _OF_OTHERS if clause.about == "person" else _PRESENT
