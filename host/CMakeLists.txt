sf_add_folders()
