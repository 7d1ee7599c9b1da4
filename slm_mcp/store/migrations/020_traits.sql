-- What ranking needs to know of a memory's text and of its place among others, worked out when it is stored.
-- `previous`, `event` and `thread` are numbers of earlier memories, which may since have been erased.
CREATE TABLE traits (
    memory INTEGER PRIMARY KEY REFERENCES memories ON DELETE CASCADE,
    previous INTEGER NOT NULL,  -- 0 if it opens its thread
    event INTEGER NOT NULL,  -- the first memory of its event
    thread INTEGER NOT NULL,  -- the first turn of its conversation, or the first of a run of notes
    place INTEGER NOT NULL,  -- within the event, from 0
    told_start REAL NOT NULL,  -- the period that the text speaks of; both 0 if none
    told_end REAL NOT NULL,
    manner BLOB NOT NULL,  -- see text/manner.py
    words BLOB NOT NULL  -- a 32-bit hash of each content term, in order
) STRICT;
