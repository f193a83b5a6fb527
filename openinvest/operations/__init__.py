"""Everything that can be asked of openinvest, declared once for every door.

Every command loads all the declarations, so they are msgspec structs: dataclasses are slow to make.
"""
