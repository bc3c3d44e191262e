(** The spelling layer: one head whose weights are the window. *)

From Twoheads Require Export MarkovMatching.
Export Spelling.

Ltac layout := unfold one, tally, unit, lag in *.

Section Layer.
  Variables (size k : nat) (omega : R) (x : sequence).
  Hypotheses (Size : (2 <= size)%nat) (Omega : 0 < omega) (Over : over size x).
  Local Notation d := (2 * size + 3 + k)%nat.
  Local Notation t := (t size).

  Definition embedded : stream := fun i => e (x i) ⊕ e (one size).
  Definition spelled : stream := run_layer d embedded (bare [spell size k omega]).

  (** With j counted from 0: whether the lag exists, and the symbol as which it reads. *)
  Definition present (i j : nat) : R := indicator (j <? i).
  Definition reads (i j : nat) : R := if j <? i then INR (x (i - S j)%nat) else - / beta size.
  Definition Z (i : nat) : R := omega + Σ (j < k) present i j * t (x (i - S j)%nat).
  Definition triangle (a : nat) : R := INR a * (INR a + 1) / 2.

  Lemma beta_pos : 0 < beta size.
  Proof.
    unfold beta. cases; [lra|]. apply le_INR in Size. cbn in Size. apply Rinv_0_lt_compat. nra.
  Qed.

  Lemma t_ge a : 1 <= t a.
  Proof. pose proof beta_pos. pose proof (pos_INR a). unfold Spelling.t. nra. Qed.

  Lemma Z_bounds top i : (forall j, t (x j) <= top) ->
    0 < Z i <= omega + INR k * top /\ ((k <= i)%nat -> omega + INR k <= Z i).
  Proof.
    intros Top. unfold Z. rewrite <- sum_const.
    assert (T : forall j, 1 <= t (x j) <= top) by (split; [apply t_ge|easy]).
    repeat split; [apply Rplus_lt_le_0_compat, sum_nonneg; [easy|]|apply Rplus_le_compat_l, sum_le
      |intros; rewrite <- (Rmult_1_r (INR k)), <- sum_const; apply Rplus_le_compat_l, sum_le];
      intros j J; specialize (T (i - S j)%nat); unfold present; cases; lra.
  Qed.

  Lemma Z_pos i : 0 < Z i.
  Proof.
    apply Rplus_lt_le_0_compat, sum_nonneg; [easy|]. intros j _.
    pose proof (t_ge (x (i - S j)%nat)). unfold present. cases; lra.
  Qed.

  Lemma embedded_symbol f i : dot d (of_symbol size f) (embedded i) = f (x i).
  Proof.
    specialize (Over i). apply read_symbol; [lia|]. intros. unfold embedded, add, e, one. cases; ring.
  Qed.

  Lemma embedded_one i : dot d (e (one size)) (embedded i) = 1.
  Proof. specialize (Over i). rewrite read_e; unfold embedded, add, e, one; [cases; ring|lia]. Qed.

  (** Lag 0 weighs ω, and each lag of the window weighs t of its symbol. *)
  Lemma spell_weights i j : (j <= i)%nat -> exp (score d (spell size k omega) embedded i (i - j))
    = match j with O => omega | _ => t (x (i - j)%nat) end.
  Proof.
    intros J. rewrite (score_rows _ _ _ _ 2); [|lia|intros [|[|[|r]]] ?; try lia; apply read_zero].
    replace (i - (i - j))%nat with j by lia. cbn [sum spell query key key_positions rows nth].
    read. rewrite !embedded_symbol, !embedded_one. pose proof (t_ge (x (i - j)%nat)).
    etransitivity; [|apply exp_ln; destruct j; lra]. f_equal.
    destruct j; rewrite ?Nat.sub_0_r; unfold scale, e; cbn [Nat.eqb indicator]; ring.
  Qed.

  Lemma spelled_entry i c : spelled i c = embedded i c +
    (e (unit size) c + e (tally size) c * (omega * triangle (x i) / t (x i)) +
     Σ (j < k) present i j * (e (tally size) c * triangle (x (i - S j)%nat)
                              + e (lag size j) c * t (x (i - S j)%nat))) / Z i.
  Proof.
    change (spelled i c) with (embedded i c + attend d (spell size k omega) embedded i c). f_equal.
    rewrite (attend_window _ _ _ _ k c (fun j => match j with O => omega | _ => t (x (i - j)%nat) end)
      (fun j => e (tally size) c * (triangle (x (i - j)%nat) / t (x (i - j)%nat))
                + value_positions (spell size k omega) j c)); [|easy|].
    - unfold Z, present. f_equal. cbn [spell value_positions]. rewrite Nat.sub_0_r. unfold scale.
      f_equal; [pose proof (t_ge (x i))|apply sum_ext; intros j _; pose proof (t_ge (x (i - S j)%nat))];
        field; lra.
    - intros j _ J. split; [now apply spell_weights|]. f_equal. pose proof (t_ge (x (i - j)%nat)).
      unfold times, e at 1, triangle. cbn [spell value]. unfold block.
      cases; rewrite ?embedded_symbol, ?read_zero; field; lra.
  Qed.

  (** The symbol, the output and the constant are left as they were. *)
  Lemma spelled_kept i c : (c <= one size)%nat -> spelled i c = embedded i c.
  Proof. intros C. rewrite spelled_entry, sum_zero; intros; unfold e; layout; cases; lra. Qed.

  Lemma spelled_symbol i c : (c < 2 * size)%nat -> spelled i c = e (x i) c.
  Proof. intros. rewrite spelled_kept; unfold embedded, add, e, one; [cases; ring|lia]. Qed.

  Lemma read_one i : dot d (e (one size)) (spelled i) = 1.
  Proof. rewrite <- (embedded_one i), !read_e, spelled_kept; layout; auto; lia. Qed.

  Lemma embedded_blank i c : (one size < c)%nat -> embedded i c = 0.
  Proof. specialize (Over i). unfold embedded, add, e, one. intros. cases. ring. Qed.

  Lemma read_unit i : dot d (e (unit size)) (spelled i) = / Z i.
  Proof.
    rewrite read_e, spelled_entry, embedded_blank, sum_zero; intros; unfold e; layout; try lia; cases; lra.
  Qed.

  Lemma read_y i j : (j < k)%nat -> dot d (y size j) (spelled i) = reads i j / Z i.
  Proof.
    intros J. pose proof beta_pos. pose proof (Z_pos i). unfold y. read.
    rewrite read_unit, read_e, spelled_entry, embedded_blank, (sum_single k j); intros;
      unfold e, present, reads, Spelling.t; layout; try lia; cases; try ring; pose proof (t_ge (x i));
      unfold Spelling.t in *; field; lra.
  Qed.

  Lemma read_tally i : dot d (e (tally size)) (spelled i) =
    (omega * triangle (x i) / t (x i) + Σ (j < k) present i j * triangle (x (i - S j)%nat)) / Z i.
  Proof.
    rewrite read_e, spelled_entry, embedded_blank, Rplus_0_l by (layout; lia).
    do 2 f_equal; [|apply sum_ext; intros]; unfold e; layout; cases; ring.
  Qed.
End Layer.

(** With layer 1 in place, only layer 2's scores remain to be checked. *)
Lemma attention_only_kgram size k kappa delta N : (2 <= size)%nat -> 0 < delta <= 1 ->
  let omega := delta / (Rmax 1 kappa * (INR size - 1) ^ 2) in
  (forall x n, over size x -> (k <= n < N)%nat -> 0 < omega -> exists top, forall i, (i <= n)%nat ->
     let s := score (2 * size + 3 + k) (compare size k kappa) (spelled size k omega x) n i in
     if is_match k x n i then top - delta <= s <= top else s <= top - ln (4 * INR N / delta)) ->
  computes_kgram (attention_only size k kappa delta) k N delta.
Proof.
  intros Size D omega Scores x n s Over Long Symbol Match. cbn in Over, Symbol.
  destruct (a_match _ _ _ _ Match Long) as (Some & Full & Len). pose proof (pos_INR n).
  assert (Omega : 0 < omega).
  { pose proof (Rmax_l 1 kappa). apply le_INR in Size. cbn in Size.
    apply Rdiv_lt_0_compat, Rmult_lt_0_compat, pow_lt; lra. }
  destruct (Scores x n) as [top Level]; auto. unfold attention_only, compare, kgram.
  rewrite (predict_frame _ _ _ _ _ _ _ _ _ _ _ _ (fun i => indicator (x i =? s))), votes_product.
  - apply (level_matches _ _ _ (is_match k x n) top (INR N)); auto using indicator_range.
    + rewrite plus_INR. cbn. lra.
    + lra.
    + cbn [place start frame]. intros i I. apply Level. lia.
  - lia.
  - specialize (Over n) as X. etransitivity; [apply (spelled_symbol size k omega x); auto; lia|].
    unfold e. cbn [place start frame]. now cases.
  - intros i. rewrite block_in, read_e, (Nat.eqb_sym (x i)) by lia.
    apply (spelled_symbol size k omega x); auto; lia.
  - intros; apply indicator_range.
Qed.

(** With a match there are two positions, so ln(4N/δ) is at least ln 8. *)
Lemma lead_large N delta : (2 <= N)%nat -> 0 < delta <= 1 -> 8 / 5 <= ln (4 * INR N / delta).
Proof.
  intros Two%le_INR D. cbn in Two.
  assert (Eight : 8 / 1 <= 4 * INR N / delta) by (apply div_le; lra).
  apply Rnot_lt_le. intros Less%exp_increasing. rewrite exp_ln in Less by lra.
  replace (8 / 5) with (2 / 5 + 2 / 5 + (2 / 5 + 2 / 5)) in Less by lra. rewrite !exp_plus in Less.
  pose proof (exp_pos (2 / 5)) as P. pose proof (exp_ineq1_le (- (2 / 5))) as E. rewrite exp_Ropp in E.
  apply (Rmult_le_compat_r (exp (2 / 5))) in E; [rewrite Rinv_l in E|]; try lra.
  assert (0 < exp (2 / 5) * exp (2 / 5) <= 25 / 9) by nra. nra.
Qed.
