"""Sonification: sequences of styles as music, and music as outfits.

`composition` is the entry point. It loads a history (`sequences`), assigns a pitch to each style
(`mapping`, solved by `qap`), times the notes (`arrangement`), exports them (`midi`, `synthesis`,
`plots`) and stores the result (`pieces`). `decoding` applies a stored mapping in reverse.
"""
