#include <hdf5.h>

#include "steps.h"

static void set_up(void) {
#ifndef WITH_FREE_LISTS
    H5set_free_list_limits(0, 0, 0, 0, 0, 0);
#endif
}

static void step(void) {
    const hsize_t size = 100;
    const hid_t file = H5Fcreate("out.h5", H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT);
    const hid_t space = H5Screate_simple(1, &size, NULL); /* FAULT */
    H5Dclose(H5Dcreate2(file, "u", H5T_NATIVE_INT, space, H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT));
    if (!forgets) {
        H5Sclose(space);
    }
    H5Fclose(file);
}
