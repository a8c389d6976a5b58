# Stops a build whose random numbers would be the same at each boot, or too weak for its keys.

ifneq (,$(filter-out info-%,$(or $(MAKECMDGOALS),all)))
  ifneq (,$(filter entropy,$(ocaml_services)))
    ifeq (,$(filter periph_hwrng puf_sram,$(FEATURES_USED)))
      $(error the OCaml program needs a random seed, for Random.self_init or the network, and $(BOARD) has no source of one)
    endif
  endif

  ifneq (,$(filter dtls tls,$(ocaml_services)))
    # The CC2538's generator only stretches a seed of 16 bits.
    ifeq (,$(and $(filter periph_hwrng,$(FEATURES_USED)),$(filter-out cc2538,$(CPU))))
      $(error the OCaml program uses TLS or DTLS, whose keys need a true random number generator, which $(BOARD) does not have)
    endif
  endif
endif
