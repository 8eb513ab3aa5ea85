// R looks for R_init_cantons in this library; extendr defines the registration in Rust.
void R_init_cantons_extendr(void *dll);

void R_init_cantons(void *dll) { R_init_cantons_extendr(dll); }
