"""The classes of French words that its patterns share, without accents."""

from langgraph_souvenir.core.extraction.rules.grammar import any_of, word_set
from langgraph_souvenir.core.text import stopwords

HABITUAL = any_of("toujours souvent uniquement exclusivement generalement habituellement seulement surtout")
ADVERB = (
    rf"(?:{HABITUAL}|(?!rarement)[a-z]{{2,}}(?:[ei]ment|[ae]mment)|"
    + any_of("""
    aussi bien tres trop beaucoup plutot encore deja enfin juste maintenant desormais du_tout super assez
""")
    + ")"
)
KIN = "(?:(?:grand|belle|beau|demi|ex)-)?" + any_of("""
    femme mari epouse epoux conjointe? compagne compagnon copine copain fiancee? mere maman pere papa parent
    soeur sœur frere fils fille enfant bebe tante oncle cousine? niece neveu amie? coloc voisine? collegue
    cheffe chef manager patronne patron famille chienne chien chatte chat chiot chaton lapin
""")
PROJECT = any_of("""
    projet appli application app depot repo backend back frontend front api service stack base(?:_de_donnees)?
    site produit plateforme pipeline ci infra cluster serveur equipe boite entreprise prod production
""")
_DAY = any_of("lundi mardi mercredi jeudi vendredi samedi dimanche")
TIME = (
    r"(?:(?:avant-)?hier(?: soir| matin)?|(?:apres-)?demain(?: soir| matin)?|aujourd'hui|recemment"
    r"|actuellement"
    r"|en ce moment|(?:l[ea] |l')?[\w-]+ (?:dernier|derniere|prochaine?)"
    r"|(?:il y a|dans) \w+ (?:jours?|semaines?|mois|ans?)"
    rf"|ce (?:matin|soir|week-end)|cet ete|cette (?:annee|semaine)|en \d{{4}}|{_DAY})"
)
OCCUPATION = (
    r"(?:[a-z]{3,}(?:ologue|icien(?:ne)?|peute)|"
    + any_of("""
    ingenieure? developpeu(?:r|se) dev programmeu(?:r|se) designer graphiste architecte analyste scientist
    direct(?:eur|rice) consultante? chercheu(?:r|se) prof professeure? enseignante? institut(?:eur|rice)
    etudiante? infirmiere? medecin chirurgien(?:ne)? dentiste pharmacien(?:ne)? sage-femme kine veterinaire
    avocate? juriste notaire comptable cuisiniere? serveu(?:r|se) boulangere? journaliste traduct(?:eur|rice)
    pilote plombier menuisier agricult(?:eur|rice) pompier policiere? vendeu(?:r|se) commerciale? assistante?
    interne secretaire
    fonctionnaire stagiaire coiffeu(?:r|se) chef manager responsable aide-soignante? libraire
""")
    + ")"
)
DIET = any_of("vegane? vegetarien(?:ne)? vegetalien(?:ne)? pescetarien(?:ne)? flexitarien(?:ne)? omnivore")
CONDITION = any_of("""
    diabete asthme epilepsie cancer tdah eczema migraines? insomnies? hypertension tension cholesterol
    depression maladie syndrome handicap arthrose arthrite endometriose vertige pacemaker
    problemes?_de_(?:dos|genou|coeur|sante) douleurs?_chroniques? mal_des_transports mal_de_mer
""")

EMPTY = stopwords.FRENCH | word_set("""
    chose truc rien quelque quelqu fois moment temps jour vie monde gens idee question probleme souci erreur
    bug doute impression envie besoin hate raison tort chance bien bon bonne mal super genial cool beau belle
    grand grande petit petite nouveau nouvelle content contente desole desolee pret prete accord peu beaucoup
    trop toujours jamais hier demain aujourd hui soir matin semaine mois an annee dernier derniere prochain
    prochaine option version faire
    voir dire aller savoir merci maintenant ici vraiment faim soif sommeil oui non journee
""")

# Attributes and relatives go by their English names, so that facts compare across languages.
NOUNS = {
    name.replace("_", " "): pair.partition("=")[2].replace("_", " ")
    for pair in word_set("""
    editeur/ide=editor nom/prenom=name surnom=nickname anniversaire=birthday adresse=address voiture=car
    fuseau_horaire=timezone metier/travail=occupation employeur=employer salaire=salary banque=bank
    navigateur=browser ordinateur/ordi=laptop telephone=phone base/base_de_donnees=database medecin=doctor
    dentiste=dentist chef/cheffe/patron/patronne/responsable=manager femme/epouse=wife mari/epoux=husband
    conjoint/conjointe/compagne/compagnon=partner copine=girlfriend copain=boyfriend mere/maman=mother
    pere/papa=father soeur/sœur=sister frere=brother fils=son fille=daughter enfant=child bebe=baby tante=aunt
    oncle=uncle cousine=cousin neveu=nephew ami/amie=friend coloc=roommate voisin/voisine=neighbour
    collegue=colleague famille=family chien/chienne=dog chat/chatte=cat couleur=colour plat=dish livre=book
    film=movie langage=language boisson=drink ville=city chanson=song saison=season projet=project
    appli/application=app equipe=team serveur=server depot=repo pointure=shoe_size
""")
    for name in pair.partition("=")[0].split("/")
}
