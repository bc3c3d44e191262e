(** Attention alone on two symbols: layer 2 counts the mismatches. *)

From Twoheads Require Import MarkovSpelling.

Section Scores.
  Variables (k n : nat) (omega kappa : R) (x : sequence).
  Hypotheses (Order : (1 <= k <= n)%nat) (Omega : 0 < omega <= 1) (Over : over 2 x).
  Local Notation d := (2 * 2 + 3 + k)%nat.
  Local Notation h := (spelled 2 k omega x).
  Local Notation Z := (Z 2 k omega x).
  Local Notation least := (/ (2 * INR k + 1)).
  Let Pos : 0 < omega := proj1 Omega.

  Lemma bit i : x i = 0%nat \/ x i = 1%nat.
  Proof. specialize (Over i). lia. Qed.

  Lemma Z_inverse i : 0 < least <= / Z i /\ ((k <= i)%nat -> / Z i <= 1).
  Proof.
    destruct (Z_bounds 2 k omega x (le_n _) Pos 2 i) as [B Full].
    { intros j. unfold t. destruct (bit j) as [-> | ->]; cbn; lra. }
    assert (K : INR 1 <= INR k) by now apply le_INR. cbn [INR] in K.
    repeat split; [apply Rinv_0_lt_compat|apply Rinv_le_contravar
                  |intros F%Full; rewrite <- Rinv_1; apply Rinv_le_contravar]; lra.
  Qed.

  (** The book's γ_j, and Z_i times what lag j adds to A + B. *)
  Definition rate (j : nat) : R := match j with O => least | _ => / Z n end.
  Definition cost (i j : nat) : R :=
    let c := INR (x (n - j)%nat) in let a := reads 2 x i j in
    rate j * (c + (1 - 2 * c) * a) + 2 / Z n * (present i j * triangle (x (i - S j)%nat) - a).

  Lemma read_gamma j : (j < k)%nat ->
    dot d (gamma 2 k j) (h n) = rate j /\ dot d (gamma_c 2 k j) (h n) = rate j * INR (x (n - j)%nat).
  Proof.
    intros J. destruct j; cbn [gamma gamma_c rate].
    - read. rewrite read_one, read_e, spelled_symbol, Nat.sub_0_r by (auto; lia).
      destruct (bit n) as [-> | ->]; unfold e; cbn [Nat.eqb indicator]; cbn [INR]; lra.
    - rewrite read_unit, read_y by (auto; lia). unfold reads. cases. lra.
  Qed.

  Lemma two_symbols_score i : score d (compare 2 k kappa) h n i
    = - kappa * / Z i * (Σ (j < k) cost i j + 2 / Z n * (omega * triangle (x i) / t 2 (x i))).
  Proof.
    rewrite (score_rows _ _ _ _ (S (S k))); [|lia|]; cbn [compare last_head query key key_positions Nat.eqb].
    2: { intros [|r] R; [lia|]. cbn [two_symbols]. cases. cbn [fst]. read. ring. }
    rewrite sum_first. cbn [sum two_symbols fst snd]. rewrite Nat.ltb_irrefl, Nat.eqb_refl. cbn [fst snd].
    read. rewrite !read_total, !read_unit, read_tally by auto. change (zero O) with 0. change (zero (S k)) with 0.
    set (A := Σ (j < k) dot d (gamma_c _ _ _) _). set (B := Σ (j < k) dot d (y _ _) _).
    set (C := Σ (j < k) present _ _ * _). set (D := Σ (j < k) (_ + _) * _).
    enough (D = - kappa * / Z i * (Σ (j < k) cost i j) + kappa * / Z i * A
                + 2 * kappa / Z n / Z i * C - 2 * kappa / Z n * B) by lra.
    unfold A, B, C, D. rewrite <- !sum_scale, <- !sum_plus, <- sum_minus. apply sum_ext; intros j J.
    cases. cbn [fst snd]. read. destruct (read_gamma j J) as [-> ->]. rewrite read_y by auto.
    unfold cost, zero, Rdiv. ring.
  Qed.

  (** A lag that matches costs nothing. One that is wrong or missing costs 1/(2k + 1) or more. *)
  Lemma cost_cases i j :
    (j < i)%nat /\ x (i - S j)%nat = x (n - j)%nat /\ cost i j = 0 \/
    ((i <= j)%nat \/ x (i - S j)%nat <> x (n - j)%nat) /\ least <= cost i j.
  Proof.
    destruct (Z_inverse n) as [B _]. assert (least <= rate j <= / Z n) by (destruct j; cbn [rate]; lra).
    unfold cost, reads, present, triangle, beta. cbn [Nat.eqb]. rewrite Rinv_1. cases;
      destruct (bit (i - S j)) as [-> | ->], (bit (n - j)) as [-> | ->]; cbn [INR];
      solve [left; repeat split; [lia|lra] | right; split; [lia|lra]].
  Qed.

  Lemma two_symbols_lead i : 0 <= kappa -> (i <= n)%nat ->
    let s := score d (compare 2 k kappa) h n i in
    if is_match k x n i then - (kappa * omega) <= s <= 0 else s <= - (kappa * (least * least)).
  Proof.
    intros K I s. unfold s. rewrite two_symbols_score.
    destruct (Z_inverse n) as [Bn Fn], (Z_inverse i) as [Bi Fi]. specialize (Fn ltac:(lia)).
    set (r := 2 / Z n * _). assert (Rest : 0 <= r <= omega).
    { unfold r, triangle, t, beta. cbn [Nat.eqb]. destruct (bit i) as [-> | ->]; cbn [INR]; [lra|].
      replace (1 + 1 * 1) with 2 by ring. clear - Bn Fn Omega. unfold Rdiv. nra. }
    clearbody r. clear s. destruct is_match eqn:E.
    - apply is_match_spec in E as [Full Same]. specialize (Fi ltac:(lia)). rewrite sum_zero.
      + assert (0 <= / Z i * r <= omega) as B by (clear - Rest Bi Fi; nra). clear - B K. nra.
      + intros j J. specialize (Same j J). destruct (cost_cases i j); [easy|lia].
    - apply no_match in E as (j & J & Wrong); [|easy].
      assert (Sum : least <= Σ (j < k) cost i j).
      { eapply Rle_trans; [|apply (sum_term k j); auto].
        - destruct (cost_cases i j); [lia|easy].
        - intros l _. destruct (cost_cases i l); lra. }
      assert (B : least * least <= / Z i * (Σ (j < k) cost i j + r)) by (apply Rmult_le_compat; lra).
      apply (Rmult_le_compat_l kappa) in B; lra.
  Qed.
End Scores.

(** With the book's κ, the matches score between -δ and 0, and the rest at most -ln(4N/δ). *)
Lemma two_symbols_level k N delta x n i : (1 <= k <= n)%nat -> (i <= n < N)%nat -> 0 < delta <= 1 ->
  over 2 x -> let kappa := (2 * INR k + 1) ^ 2 * ln (4 * INR N / delta) in
  let omega := delta / (Rmax 1 kappa * (INR 2 - 1) ^ 2) in
  let s := score (2 * 2 + 3 + k) (compare 2 k kappa) (spelled 2 k omega x) n i in
  if is_match k x n i then 0 - delta <= s <= 0 else s <= 0 - ln (4 * INR N / delta).
Proof.
  intros K I D Over kappa omega. pose proof (lead_large N delta ltac:(lia) D). pose proof (pos_INR k).
  assert (1 <= kappa) by (assert (1 <= (2 * INR k + 1) ^ 2) by nra; unfold kappa; nra).
  assert (E : kappa * omega = delta) by (unfold omega; rewrite Rmax_right by easy; cbn [INR]; field; lra).
  assert (Omega : 0 < omega <= 1) by (clearbody omega kappa; nra).
  pose proof (two_symbols_lead k n omega kappa x K Omega Over i ltac:(lra) ltac:(lia)) as Lead.
  replace (kappa * (_ * _)) with (ln (4 * INR N / delta)) in Lead by (unfold kappa; field; lra).
  cbv zeta in *. destruct is_match; lra.
Qed.

Theorem attention_alone_on_two_symbols_proof : attention_alone_on_two_symbols.
Proof.
  intros k N delta K D kappa M. repeat split; [cbn; lia|].
  apply attention_only_kgram; auto. intros x n Over Long _. exists 0. intros i I.
  apply two_symbols_level; auto; lia.
Qed.

(** At δ = 1/4 the construction is an induction head, as the theorem on width asks. *)
Theorem the_width_bound_is_not_vacuous_proof : the_width_bound_is_not_vacuous.
Proof.
  intros k K. set (n := (3 * k + k + 1)%nat).
  exists (attention_only 2 k ((2 * INR k + 1) ^ 2 * ln (4 * INR (S n) / (1 / 4))) (1 / 4)).
  do 2 eexists. split; [reflexivity|]. repeat split; [cbn; lia|now exists O|intros l; apply Nat.leb_le|].
  intros x i j Over J I. pose proof (proj1 (is_match_spec _ _ _ _) I) as [B _].
  pose proof (lead_large (S n) (1 / 4) ltac:(lia) ltac:(lra)).
  pose proof (two_symbols_level k (S n) (1 / 4) x n i ltac:(lia) ltac:(lia) ltac:(lra) Over) as Si.
  pose proof (two_symbols_level k (S n) (1 / 4) x n j ltac:(lia) ltac:(lia) ltac:(lra) Over) as Sj.
  cbv zeta in *. rewrite I in Si. set (h := spelled _ _ _ _) in *. set (H2 := compare _ _ _) in *.
  change (paid _ H2 x n) with (attention (2 * 2 + 3 + k) H2 h n).
  destruct (is_match k x n j); [apply Rnot_lt_le|]; rewrite attention_ratio by easy; lra.
Qed.
