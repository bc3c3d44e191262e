(** Attention alone on three symbols or more: layer 2 scores by a square. *)

From Twoheads Require Import MarkovWindows MarkovSpelling.

Section Scores.
  Variables (size k n : nat) (omega kappa : R) (x : sequence).
  Local Notation D := (INR size - 1).
  Hypotheses (Size : (3 <= size)%nat) (Order : (1 <= k <= n)%nat) (Over : over size x).
  Hypotheses (Pos : 0 < omega) (Small : omega * D <= 1 / 16).
  Local Notation d := (2 * size + 3 + k)%nat.
  Local Notation h := (spelled size k omega x).
  Local Notation Z := (Z size k omega x).
  Local Notation beta := (beta size).
  Local Notation c j := (INR (x (n - j)%nat)).
  Let Two : (2 <= size)%nat := Nat.lt_le_incl _ _ Size.

  Lemma constants : 2 <= D /\ 1 <= INR k /\ 0 < beta /\ beta * D ^ 2 = 1 / 8 /\ beta * D <= 1 / 16 /\ omega <= 1 / 32.
  Proof.
    assert (2 <= D) by (pose proof (le_INR _ _ Size) as S; cbn in S; lra). pose proof (beta_pos size Two).
    assert (beta * D ^ 2 = 1 / 8) by (unfold Spelling.beta; cases; field; lra).
    repeat split; auto; [now apply (le_INR 1)|nra..].
  Qed.

  Lemma symbol_range i : 0 <= INR (x i) <= D.
  Proof. split; [apply pos_INR|]. pose proof (le_INR _ _ (Over i)) as L. rewrite S_INR in L. lra. Qed.

  Lemma Z_range i : 0 < Z i <= omega + INR k * (1 + beta * D) /\ Z i <= 5 * INR k / 4 /\ ((k <= i)%nat -> INR k <= Z i).
  Proof.
    destruct constants as (? & ? & ? & _ & ? & ?), (Z_bounds size k omega x Two Pos (1 + beta * D) i) as [B Full].
    - intros j. apply Rplus_le_compat_l, Rmult_le_compat_l; [lra|apply symbol_range].
    - assert (INR k * (beta * D) <= INR k * (1 / 16)) by (apply Rmult_le_compat_l; lra).
      repeat split; try lra. intros F%Full. lra.
  Qed.

  (** The book's w_j is nearly the context. *)
  Definition nearly (j : nat) : R := match j with O => c 0 | _ => INR k / Z n * c j end.

  Lemma read_w j : (j < k)%nat -> dot d (w size k j) (h n) = nearly j.
  Proof.
    intros J. destruct j; cbn [w nearly].
    - rewrite Nat.sub_0_r. apply read_symbol; [specialize (Over n); lia|]. intros. apply spelled_symbol; auto; lia.
    - read. rewrite read_y by (auto; lia). unfold reads. cases. lra.
  Qed.

  Lemma nearly_range j : c j / 2 <= nearly j <= c j /\ c j - nearly j <= 3 / 16.
  Proof.
    pose proof (symbol_range (n - j)) as C. destruct j; cbn [nearly]; [lra|].
    destruct constants as (? & K & B & Eighth & _), (Z_range n) as (Zn & Top & Full). specialize (Full ltac:(lia)).
    assert (Ratio : 1 / 2 <= INR k / Z n <= 1 / 1) by (split; apply div_le; lra).
    assert (Loss : (1 - INR k / Z n) * D <= 3 / 16).
    { replace (_ * D) with ((Z n - INR k) * D / Z n) by (field; lra). apply div_le; try lra.
      assert ((Z n - INR k) * D <= (omega + INR k * (beta * D)) * D) by (apply Rmult_le_compat_r; lra).
      apply (f_equal (Rmult (INR k))) in Eighth. lra. }
    revert Ratio Loss C. generalize (INR k / Z n), (c (S j)), D. clear. intros. repeat split; nra.
  Qed.

  (** The book's φ_j at position i, and F. *)
  Definition phi (i j : nat) : R := (nearly j + / 2) * reads size x i j - present i j * triangle (x (i - S j)%nat).
  Definition best (j : nat) : R := nearly j * c j - c j ^ 2 / 2.
  Definition level : R := sum k best / (omega + Σ (j < k) t size (x (n - j)%nat)).

  Lemma any_alphabet_score i : score d (compare size k kappa) h n i
    = kappa * (sum k (phi i) / Z i - omega * triangle (x i) / t size (x i) / Z i).
  Proof.
    unfold compare. replace (size =? 2) with false by now cases.
    rewrite (score_rows _ _ _ _ (S k)); [|lia|]; cbn [last_head query key key_positions]; unfold any_alphabet.
    2: { intros r R. cases. cbn [fst]. read. ring. }
    cbn [sum]. rewrite Nat.ltb_irrefl, Nat.eqb_refl. cbn [fst snd]. read. rewrite read_tally, read_one by auto.
    rewrite (sum_ext k _ (fun j => kappa / Z i * (phi i j + present i j * triangle (x (i - S j)%nat)))), sum_scale, sum_plus.
    - unfold zero. lra.
    - intros j J. cases. cbn [fst snd]. read. rewrite read_w, read_y, read_one by auto. unfold phi, zero. lra.
  Qed.

  Lemma level_range : 0 < omega + Σ (j < k) t size (x (n - j)%nat) /\ 0 <= level <= D ^ 2 / 2.
  Proof.
    assert (Best : forall j, 0 <= best j <= D ^ 2 / 2).
    { intros j. generalize (nearly_range j), (symbol_range (n - j)). unfold best. generalize (nearly j), (c j), D. clear. intros. split; nra. }
    assert (T : Σ (j < k) 1 <= Σ (j < k) t size (x (n - j)%nat)) by (apply sum_le; intros; now apply t_ge).
    assert (B : sum k best <= Σ (j < k) D ^ 2 / 2) by (apply sum_le; intros; apply Best). rewrite sum_const in T, B.
    pose proof (pos_INR k). repeat split; [lra|apply div_nonneg; [apply sum_nonneg; intros; apply Best|lra]|].
    apply div_le; try lra. apply Rle_trans with (D ^ 2 * INR k); [lra|]. apply Rmult_le_compat_l; [apply pow2_ge_0|lra].
  Qed.

  (** What lag j adds to Z_i (F - F_i). *)
  Definition cost (i j : nat) : R :=
    best j - phi i j + level * (present i j * t size (x (i - S j)%nat) - t size (x (n - j)%nat)).

  Lemma costs i : sum k (phi i) / Z i = level - sum k (cost i) / Z i.
  Proof.
    pose proof (Z_range i) as [[P _] _]. destruct level_range as [Q _]. unfold cost.
    rewrite sum_plus, sum_scale, !sum_minus. revert P. unfold level, MarkovSpelling.Z. intros. field. lra.
  Qed.

  Lemma cost_cases i j :
    (j < i)%nat /\ x (i - S j)%nat = x (n - j)%nat /\ cost i j = 0 \/
    ((i <= j)%nat \/ x (i - S j)%nat <> x (n - j)%nat) /\ 1 / 4 <= cost i j.
  Proof.
    destruct constants as (Wide & _ & B & Eighth & Sixteenth & _), level_range as [_ F].
    pose proof (nearly_range j) as W. pose proof (symbol_range (n - j)) as C.
    assert (FB : 0 <= level * beta <= D ^ 2 / 2 * beta) by (split; [apply Rmult_le_pos|apply Rmult_le_compat_r]; lra).
    unfold cost, phi, best, reads, present, triangle, t. cases.
    - destruct (Nat.eq_dec (x (i - S j)%nat) (x (n - j)%nat)) as [E|Ne]; [left; repeat split; auto; rewrite E; lra|right].
      split; [auto|]. destruct (whole_apart (x (i - S j)%nat) (x (n - j)%nat)) as [|Far]; [easy|].
      set (z := INR (x (i - S j)%nat) - c j) in *. set (m := c j - nearly j + level * beta).
      assert (M : 0 <= m <= 1 / 4) by (unfold m; lra).
      assert (1 / 4 <= z ^ 2 / 2 + m * z); [|unfold z, m in *; lra].
      clearbody z m. clear - Far M. revert Far. unfold Rabs. destruct Rcase_abs; nra.
    - right. split; [auto|]. replace (/ beta) with (8 * D ^ 2) by (unfold Spelling.beta; cases; field; lra).
      assert (4 <= D ^ 2) by (clear - Wide; nra).
      assert (0 <= (nearly j - c j / 2) * c j /\ 0 <= nearly j * D ^ 2) as [] by (split; apply Rmult_le_pos; lra).
      assert (level * beta * c j <= 1 / 16 * D) by (apply Rmult_le_compat; lra).
      assert (D <= D ^ 2) by (clear - Wide; nra). lra.
  Qed.

  Lemma any_alphabet_lead i : 0 <= kappa -> (i <= n)%nat -> let s := score d (compare size k kappa) h n i in
    if is_match k x n i then kappa * level - kappa * (omega * D ^ 2) <= s <= kappa * level
    else s <= kappa * level - kappa * (1 / (5 * INR k)).
  Proof.
    intros K I. cbv zeta. rewrite any_alphabet_score, costs.
    destruct constants as (Wide & One & _), (Z_range i) as (Zi & Top & Full).
    pose proof (t_ge size Two (x i)) as T. pose proof (symbol_range i) as X.
    assert (Tri : 0 <= triangle (x i) <= D ^ 2) by (unfold triangle; clear - X Wide; split; nra).
    set (r := omega * _ / _ / _).
    assert (Rest : 0 <= r) by (repeat apply div_nonneg; try lra; apply Rmult_le_pos; lra).
    destruct is_match eqn:E.
    - apply is_match_spec in E as [Late Same]. specialize (Full ltac:(lia)). rewrite sum_zero.
      + assert (Most : r <= omega * D ^ 2 / 1).
        { replace r with (omega * triangle (x i) / (t size (x i) * Z i)) by (unfold r; field; lra).
          assert (1 * 1 <= t size (x i) * Z i) by (apply Rmult_le_compat; lra).
          apply div_le; try lra. apply Rmult_le_compat; try lra; [apply Rmult_le_pos|apply Rmult_le_compat_l]; lra. }
        apply (Rmult_le_compat_l _ _ _ K) in Rest, Most. lra.
      + intros j J. specialize (Same j J). destruct (cost_cases i j); [easy|lia].
    - apply no_match in E as (j & J & Wrong); [|easy].
      assert (Sum : 1 / 4 <= sum k (cost i)).
      { eapply Rle_trans; [|apply (sum_term k j); auto].
        - destruct (cost_cases i j); [lia|easy].
        - intros l _. destruct (cost_cases i l); lra. }
      assert (Lead : 1 / (5 * INR k) <= sum k (cost i) / Z i).
      { apply div_le; try lra. apply (Rmult_le_compat_r (5 * INR k)) in Sum; lra. }
      apply (Rmult_le_compat_l _ _ _ K) in Rest, Lead. lra.
  Qed.
End Scores.

Theorem attention_alone_on_any_alphabet_proof : attention_alone_on_any_alphabet.
Proof.
  intros size k N delta Size Order D. cbv zeta. repeat split; [cbn; lia|]. apply attention_only_kgram; [lia|easy|].
  intros x n Over Long. pose proof (lead_large N delta ltac:(lia) D).
  pose proof (le_INR _ _ Size) as S. pose proof (le_INR _ _ Order) as K. cbn [INR] in S, K.
  set (kappa := 5 * _ * _). assert (Large : 8 <= kappa) by (unfold kappa; nra). rewrite Rmax_right by lra.
  set (omega := delta / _). intros Omega. exists (kappa * level size k n omega x). intros i I.
  assert (Small : omega * (INR size - 1) <= 1 / 16).
  { replace (omega * _) with (delta / (kappa * (INR size - 1))) by (unfold omega; field; lra).
    assert (8 * 2 <= kappa * (INR size - 1)) by (apply Rmult_le_compat; lra). apply div_le; lra. }
  pose proof (any_alphabet_lead size k n omega kappa x Size ltac:(lia) Over Omega Small i ltac:(lra) I) as Lead.
  replace (kappa * (omega * _)) with delta in Lead by (unfold omega; field; lra).
  now replace (kappa * (1 / _)) with (ln (4 * INR N / delta)) in Lead by (unfold kappa; field; lra).
Qed.
