"""Words that carry no subject of their own, folded as `terms.fold` leaves them."""

_ENGLISH = """
a about above after again against all also am an and any are aren as at be because been before being below
between both but by can cannot could couldn d did didn do does doesn doing don down during each few for from
further had hadn has hasn have haven having he her here hers herself him himself his how i if in into is isn
it its itself just ll m me might more most must my myself no nor not now of off on once only or other our
ours ourselves out over own re really s same shall she should shouldn so some such t than that the their
theirs them themselves then there these they this those through to too under until up us ve very was wasn we
were weren what when where which while who whom whose why will with would wouldn you your yours yourself
"""

_FRENCH = """
a ai alors apres as au aussi autre aux avaient avais avait avant avec avez avoir avons c ca car ce ceci cela
celle celui ces cet cette chez comme comment d dans de deja depuis des donc dont du elle elles en encore
entre es est et etaient etais etait etes etre eu eux fait il ils j je l la le les leur leurs lui m ma mais
me meme mes moi mon n ne ni nos notre nous on ont ou par parce pas peut peux plus pour pourquoi qu quand que
quel quelle quelles quels qui quoi s sa sans se sera ses si soit sommes son sont sous suis sur t ta te tes
toi ton tous tout toute toutes tres tu un une vers vos votre vous y
"""

ENGLISH = frozenset(_ENGLISH.split())
FRENCH = frozenset(_FRENCH.split())
# Stop words of one language that carry meaning in the other.
MEANINGFUL_IN_ENGLISH = frozenset(("ai", "c", "car", "comment", "encore", "eu", "plus", "pour", "son", "ton"))
MEANINGFUL_IN_FRENCH = frozenset(("but", "don", "or", "ours", "the"))
