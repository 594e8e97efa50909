-- The box of each corrected garment, which identifies it after a change of model.
CREATE TABLE corrected_boxes (garment_key VARCHAR NOT NULL, box FLOAT[4] NOT NULL);
