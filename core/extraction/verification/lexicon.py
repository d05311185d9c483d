"""The words for relatives and pets."""

_KIN = """
mother mom mum father dad parents sister brother son daughter wife husband partner girlfriend boyfriend friend
colleague coworker boss manager neighbour neighbor cousin aunt uncle niece nephew grandmother grandma
grandfather grandpa roommate kid kids children child dog cat mere pere soeur frere fils fille femme mari
copain copine ami amie collegue voisin voisine cousine tante oncle chien chat
"""
RELATIVES = frozenset(_KIN.split())
