# Several sources, joined by person and by visit. Each is a modality, and a person may lack any.
_target_: neurodx.combined.CombinedReader
source: . # the folder in which the parts' sources lie
parts: {} # each with its source, kind of reader and settings: {gait: {kind: gait, source: walks}}
target: null # the column of a score in the first part; another part can name its own
