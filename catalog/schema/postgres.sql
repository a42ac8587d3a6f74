-- DuckDB commits as the snapshot after the one that it began at, and relies on the primary key to
-- refuse an id that was taken meanwhile. We expire snapshots within moments, which would free the id
-- and let two tables share one table_id. So the highest id is kept, and a lower one refused as a
-- duplicate. SQLite needs none of this: there a transaction that has fallen behind cannot write.

CREATE TABLE snowducks_latest_snapshot AS SELECT max(snapshot_id) AS snapshot_id FROM ducklake_snapshot;

CREATE FUNCTION snowducks_claim_snapshot() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT AS $$
BEGIN
  UPDATE snowducks_latest_snapshot SET snapshot_id = NEW.snapshot_id WHERE snapshot_id <= NEW.snapshot_id;
  IF NOT FOUND THEN
    RAISE unique_violation USING MESSAGE = 'duplicate key value violates unique constraint "ducklake_snapshot_pkey"';
  END IF;
  RETURN NEW;
END $$;

CREATE TRIGGER snowducks_claim_snapshot BEFORE INSERT ON ducklake_snapshot
FOR EACH ROW EXECUTE FUNCTION snowducks_claim_snapshot();
