/* The C headers are C99, and a C program can ask why a call failed. */
#include <dnnl.h>
#include <dnnl_debug.h>
#include <string.h>

int main(void) {
  const dnnl_dims_t dims = {2, -3};
  dnnl_memory_desc_t desc;
  const dnnl_status_t status = dnnl_memory_desc_init_by_tag(&desc, 2, dims, dnnl_f32, dnnl_nc);
  return strcmp(dnnl_status2str(status), "invalid_arguments") != 0 || strstr(tenon_last_error(), "-3") == NULL;
}
