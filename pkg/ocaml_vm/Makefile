include $(RIOTBASE)/Makefile.base
