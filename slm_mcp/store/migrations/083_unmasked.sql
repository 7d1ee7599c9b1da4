-- Memories that were stored under an older masker. They are masked as they are read. The job loop takes out the
-- ones that turn out to be clean, and `scrub` rewrites the rest.
CREATE TABLE unmasked (
    memory INTEGER PRIMARY KEY REFERENCES memories ON DELETE CASCADE,
    has_secret INTEGER NOT NULL DEFAULT 0  -- 0 until it has been looked at
) STRICT;
INSERT INTO unmasked (memory) SELECT num FROM memories;
