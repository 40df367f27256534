DROP TABLE kyc_records, kyc_photos;
