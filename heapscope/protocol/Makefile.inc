protocol_sources = \
    %D%/control.h \
    %D%/environment.h \
    %D%/options.cpp %D%/options.h
native_protocol_sources = %D%/attach.h %D%/native.cpp %D%/native.h \
    %D%/preloading.cpp %D%/preloading.h
freestanding_sources += $(protocol_sources)
launch_sources += $(protocol_sources)
