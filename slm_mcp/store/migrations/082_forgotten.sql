-- Fingerprints of forgotten sentences. A copy that was written before `before` loses them when it arrives.
CREATE TABLE forgotten (
    project INTEGER NOT NULL,
    sentence INTEGER NOT NULL,
    before REAL NOT NULL,
    PRIMARY KEY (project, sentence)
) STRICT, WITHOUT ROWID;
