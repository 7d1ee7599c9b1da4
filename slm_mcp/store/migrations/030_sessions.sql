-- Automatic memory. These tables hold ids, paths, offsets and digests; whatever was said is in `memories`.

CREATE TABLE conversations (
    id TEXT PRIMARY KEY,  -- the client's own, and the `session` of its memories
    client TEXT NOT NULL,
    project INTEGER NOT NULL REFERENCES projects,
    folder TEXT NOT NULL,
    transcript TEXT,
    position INTEGER NOT NULL,  -- bytes of the transcript that need no second reading
    seen REAL NOT NULL,
    briefed REAL,  -- when the assistant's present context began
    captured REAL,
    state TEXT NOT NULL,
    summarised INTEGER NOT NULL
) STRICT, WITHOUT ROWID;
CREATE INDEX conversations_unfinished ON conversations (state) WHERE state != 'closed';

-- Times when memory was off. Nothing from within one is captured, however late it is read.
CREATE TABLE pauses (
    project INTEGER NOT NULL REFERENCES projects,
    conversation TEXT,  -- null for the whole project
    since REAL NOT NULL,
    until REAL
) STRICT;

CREATE TABLE injections (
    conversation TEXT NOT NULL REFERENCES conversations ON DELETE CASCADE,
    agent TEXT NOT NULL,  -- empty, or a subagent, which has a context of its own
    memory INTEGER NOT NULL REFERENCES memories ON DELETE CASCADE,
    occasion TEXT NOT NULL,
    at REAL NOT NULL
) STRICT;
CREATE INDEX injections_by_conversation ON injections (conversation, agent, at);
CREATE INDEX injections_by_memory ON injections (memory);

CREATE TABLE observations (
    project INTEGER NOT NULL REFERENCES projects,
    path TEXT NOT NULL,
    at REAL NOT NULL,
    conversation TEXT,  -- null unless an assistant's editing tool made the change
    summary INTEGER REFERENCES memories ON DELETE CASCADE
) STRICT;
CREATE INDEX observations_by_time ON observations (project, at);
CREATE INDEX observations_by_path ON observations (project, path, at);
CREATE INDEX observations_by_summary ON observations (summary) WHERE summary IS NOT NULL;

CREATE TABLE fixes (
    signature TEXT NOT NULL,
    memory INTEGER NOT NULL REFERENCES memories ON DELETE CASCADE,
    at REAL NOT NULL,
    PRIMARY KEY (signature, memory)
) STRICT, WITHOUT ROWID;
CREATE INDEX fixes_by_memory ON fixes (memory);

CREATE INDEX notes_by_kind ON memories (project, kind) WHERE kind != 'episode';
CREATE INDEX memories_pinned ON memories (project) WHERE pinned;
