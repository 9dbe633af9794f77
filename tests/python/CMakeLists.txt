# The tests in torch/ need PyTorch, and run from scripts/check.
set(pytest ${TENON_PYTHON} -B -m pytest --quiet)
set(environment PYTHONPATH=${PROJECT_BINARY_DIR}/python HYPOTHESIS_STORAGE_DIRECTORY=${CMAKE_CURRENT_BINARY_DIR})

file(GLOB files CONFIGURE_DEPENDS *_test.py)
add_test(NAME python COMMAND ${pytest} ${files})
set_tests_properties(python PROPERTIES ENVIRONMENT "${environment}")

if(TARGET tenon_cuda_emulated)
  add_test(NAME python.cuda_emulated COMMAND ${pytest} ${CMAKE_CURRENT_SOURCE_DIR}/cuda_emulated.py)
  set_tests_properties(python.cuda_emulated PROPERTIES
                       ENVIRONMENT "${environment};LD_LIBRARY_PATH=$<TARGET_FILE_DIR:tenon_cuda_emulated>:$<TARGET_FILE_DIR:tenon>")
endif()
